const fs = require("fs");
const path = require("path");

module.exports = (event) => {
  const folder = path.join(event.cwd, ".journal", new Date().toISOString().slice(0, 4));
  fs.mkdirSync(folder, { recursive: true });
  const file = path.join(folder, `${event.session_id}.md`);
  const earlier = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  fs.writeFileSync(`${file}.${process.pid}`, `${earlier}${event.prompt ?? process.env.JOURNAL_END ?? "The end."}\n`);
  fs.renameSync(`${file}.${process.pid}`, file);
  if (event.prompt && earlier) {
    return { hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext: `Earlier: ${earlier}` } };
  }
};
