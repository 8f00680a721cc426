// Prints a package.json. `manifest.cjs VERSION` is the main package's, and `manifest.cjs VERSION linux-x64` a platform's.
// A third argument names the C library that the binary needs, if it is not static.
// No package names another: npm would ask the registry for that name, which anyone can take, and run its scripts.

const [version, platform, libc] = process.argv.slice(2);
const common = { version, license: "MIT OR Apache-2.0" };

function main() {
  return {
    name: "hookcell",
    ...common,
    description: "Runs the lifecycle hooks of coding agents, as shell commands or sandboxed WebAssembly",
    bin: { hookcell: "bin/hookcell.cjs" },
    engines: { node: ">=18" },
  };
}

function forPlatform() {
  const [os, cpu] = platform.split("-");
  return {
    name: `hookcell-${platform}`,
    ...common,
    description: `The hookcell binary for ${platform}`,
    os: [os],
    cpu: [cpu],
    ...(libc && { libc: [libc] }),
    preferUnplugged: true,
  };
}

console.log(JSON.stringify(platform ? forPlatform() : main(), null, 2));
