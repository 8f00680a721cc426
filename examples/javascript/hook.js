// Keeps a project on one package manager: `npm install` in a pnpm project leaves a second lock file behind.

/** @typedef {{tag: "proceed" | "block" | "fail", val: string}} Reply The `reply` of hook.wit. */
/** @typedef {{action?: {command?: string}}} HookEvent */
/** @typedef {{use?: string}} Config */

const MANAGERS = ["npm", "pnpm", "yarn", "bun"];
const CHANGES_PACKAGES = ["install", "i", "ci", "add", "remove", "rm", "uninstall", "update", "upgrade"];

/**
 * @param {string} eventJson
 * @param {string} configJson
 * @returns {Reply}
 */
export function handle(eventJson, configJson) {
  /** @type {HookEvent} */
  const event = JSON.parse(eventJson);
  /** @type {Config} */
  const { use = "npm" } = JSON.parse(configJson);
  if (!MANAGERS.includes(use)) {
    return { tag: "fail", val: `"use" in its config must be one of ${MANAGERS.join(", ")}` };
  }
  const other = installers(event.action?.command ?? "").find((manager) => manager !== use);
  if (other) {
    return { tag: "block", val: `This project uses ${use}. Change its packages with ${use}, not with ${other}.` };
  }
  return { tag: "proceed", val: "" };
}

/**
 * The package managers that a command line uses to change a project's packages.
 * @param {string} line
 * @returns {string[]}
 */
function installers(line) {
  return line.split(/[;&|()\n]/).flatMap((command) => {
    const [program = "", verb, ...rest] = command.trim().split(/\s+/);
    const changesPackages = verb === undefined ? program === "yarn" : CHANGES_PACKAGES.includes(verb);
    const isGlobal = rest.includes("-g") || rest.includes("--global");
    return MANAGERS.includes(program) && changesPackages && !isGlobal ? [program] : [];
  });
}
