const event = JSON.parse(require("fs").readFileSync(0, "utf8"));
const answer = require(`./${process.argv[2]}.js`)(event);
if (answer) console.log(JSON.stringify(answer));
