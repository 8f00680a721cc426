const fs = require("fs");
const os = require("os");
const path = require("path");

module.exports = (event) => {
  const asked = path.join(os.tmpdir(), `journal-${event.session_id}`);
  if (fs.existsSync(asked)) return;
  fs.writeFileSync(asked, "");
  const denial = { permissionDecision: "deny", permissionDecisionReason: "Say why, then edit again." };
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...denial } };
};
