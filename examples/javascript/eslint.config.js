import js from "@eslint/js";

// No globals are declared, because QuickJS has neither Node's nor a browser's.
export default [js.configs.recommended, { rules: { eqeqeq: "error", "prefer-const": "error" } }];
