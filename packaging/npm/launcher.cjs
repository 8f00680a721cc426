#!/usr/bin/env node
// Starts the binary of this platform's package. Only people come this way: an agent's entry names the binary itself.
const { spawnSync } = require("node:child_process");

const name = `hookcell-${process.platform}-${process.arch}`;

function fail(message) {
  console.error(`hookcell: ${message}`);
  process.exit(1);
}

let binary;
try {
  binary = require.resolve(`${name}/bin/hookcell`);
} catch {
  fail(`the package ${name} is missing. Install its file, ${name}-*.tgz, from the same release; it is on no registry.`);
}

// Where Node can hand its process over, signals reach hookcell directly.
process.execve?.(binary, [binary, ...process.argv.slice(2)], process.env);

const { error, signal, status } = spawnSync(binary, process.argv.slice(2), { stdio: "inherit" });
if (error) fail(`cannot start ${binary}: ${error.message}. Install the file ${name}-*.tgz again.`);
if (signal) process.kill(process.pid, signal);
process.exit(status ?? 1);
