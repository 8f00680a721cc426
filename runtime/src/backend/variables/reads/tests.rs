use super::*;

fn reads(code: &str, names: &[&str]) -> Reads {
    Reads::of(&Text { text: code.into(), kind: Kind::Shell }, &names.iter().copied().collect())
}

#[test]
fn a_read_is_told_from_a_mention() {
    let is_used = |code: &str| !reads(code, &["STAGE"]).all_names().is_empty();
    for code in [
        "[ \"$STAGE\" = prod ]",
        "echo ${STAGE:-dev}",
        "[[ -v STAGE ]]",
        "printenv STAGE",
        "env | grep -q ^STAGE=",
        "os.environ.get('STAGE')",
        "if 'STAGE' in os.environ:",
        "NAMES = ['STAGE']\nfor name in NAMES: os.getenv(name)",
        "process.env.STAGE",
        "const { STAGE } = process.env",
        "const {\n  STAGE,\n} = process.env",
        "Bun.env['STAGE']",
        "ENV.fetch('STAGE')",
        "$ENV{STAGE}",
        "jq -n env.STAGE",
        "const all = process.env;\nall.STAGE",
        "for name in OTHER STAGE; do\necho ${!name}",
        "names=(OTHER STAGE)\nprintenv $names",
        "if (( 3 < STAGE )); then",
        "(( ${+STAGE} ))",
        "deny() { echo ${!1}; }\ndeny STAGE prod",
        "check(process.env)\nconst check = (all) => all.STAGE",
        "#live = process.env.STAGE",
        "[ -n \"$STAGE\" ] || STAGE=dev",
        "STAGE=${STAGE:-dev}",
        "sqlite3 a \"select '$STAGE'\"",
        "if [ -f a ]; then\nSTAGE=$(cat a)\nfi\necho $STAGE",
        "cat <<END\nSTAGE=prod\nEND\necho $STAGE",
        "for name in STAGE; do [[ -v $name ]]",
        "printenv NODE_ENV STAGE",
        "declare -p STAGE",
        "ifdef STAGE",
        "os.path.expandvars('$STAGE/share')",
        "const all = require('process').env; all.STAGE",
    ] {
        assert!(is_used(code), "{code}");
    }
    for code in ["# set $STAGE", "echo 'STAGE failed'", "grep -q 'STAGE' \"$file\"", "$STAGE_2 $MY_STAGE", "é STAGE é"]
    {
        assert!(!is_used(code), "{code}");
    }
    for code in ["const a = process.env.A;\nsteps.STAGE", "for word in STAGE; do", "run((a) => f(STAGE))"] {
        assert!(!is_used(code), "{code}");
    }
    for code in [
        "if a; then\nb\nfi\nSTAGE=$(cat)\necho $STAGE",
        "# nothing to do\nSTAGE=dev\necho $STAGE",
        "echo \\$STAGE",
        "grep -E '\\$(STAGE|OTHER)'",
        "true # as $STAGE",
        "STAGE=$(cat)\necho $STAGE",
        "['STAGE', 'environment']",
    ] {
        assert!(!is_used(code), "{code}");
    }
}

#[test]
fn a_name_is_found_by_its_parts() {
    let set = ["AWS_PROFILE", "GH_TOKEN"];
    for (code, expected) in [
        ("os.environ.get('AWS_' + key)", "AWS_PROFILE"),
        ("os.getenv(f'{service}_TOKEN')", "GH_TOKEN"),
        ("process.env[`AWS_${key}`]", "AWS_PROFILE"),
        ("process.env[service + \"_TOKEN\"]", "GH_TOKEN"),
        ("os.getenv('AWS_'+key)", "AWS_PROFILE"),
        ("aws_profile: str\nos.getenv(field.name.upper())", "AWS_PROFILE"),
        ("for name in ${!AWS_*}; do", "AWS_PROFILE"),
        ("env | grep -q ^AWS", "AWS_PROFILE"),
        ("any(key.startswith('GH_') for key in os.environ)", "GH_TOKEN"),
        ("env | grep -e ^AWS_ -e ^GH_", "AWS_PROFILEGH_TOKEN"),
        ("Object.keys(process.env).some((k) => k.startsWith('AWS') || k.startsWith('GH'))", "AWS_PROFILEGH_TOKEN"),
        ("os.environ['A']; patterns = ['AWS_', '_TOKEN']", ""),
        ("echo AWS_$region", ""),
    ] {
        let reads = reads(code, &set);
        assert_eq!(
            (Vec::from_iter(reads.all_names()).concat().as_str(), reads.has(Trait::ListsAll)),
            (expected, false),
            "{code}"
        );
    }
}

#[test]
fn a_search_through_all_is_told_from_a_look_up() {
    let lists_all = |code: &str| reads(code, &[]).has(Trait::ListsAll);
    for code in [
        "for name, value in os.environ.items():",
        "[name for name in os.environ]",
        "Object.values(process.env).some(isLive)",
        "for(const k in process.env){",
        "for _, pair := range os.Environ() {",
        "ENV.each do",
        "compgen -e | wc -l",
        "tr '\\0' '\\n' </proc/self/environ",
        "export -p | grep -v ^PATH",
        "set | grep -E '^PROD|=prod'",
        "set | grep -E '=prod|^PROD'",
        "'prod' in os.environ.values()",
        "all = os.environ.copy()\nall.items()",
        "import {env} from 'node:process'\nfor (const name in env) {",
        "template.safe_substitute(os.environ)",
        "grep { /prod/ } values %ENV",
        "while (my ($name, $value) = each(%ENV)) {",
        "dict(os.environ).items()",
        "os.environ.copy().items()",
        "def check(all):\n  return 'prod' in all.values()\ncheck(os.environ)",
        "Object.entries(\n  process.env,\n)",
        "jq -n 'env | any'",
        "export | grep prod",
        "[key for key in os.environ if key.startswith('A') or 'PROD' in key]",
    ] {
        assert!(lists_all(code), "{code}");
    }
    for code in [
        "for name in NAMES:\n  if name in os.environ: pass",
        "for part in os.environ['PATH'].split(':'):",
        "run(words, env=dict(os.environ, A='b'))",
        "spawn(name, {env: {...process.env}})",
        "JSON.stringify(process.env.A)",
        "new Map(Object.entries(process.env))",
        "env = {}\nenv.items()",
        "'%(HOME)s/a' % os.environ",
        "DENIED = ['Object.keys(process.env)']",
        "# for name in os.environ",
        "DENIED = ['/proc/self/environ', 'export -p']",
    ] {
        assert!(!lists_all(code), "{code}");
    }
}

#[test]
fn an_ambient_name_counts_where_it_is_bound() {
    let is_used = |code: &str| !reads(code, &["USER"]).all_names().is_empty();
    assert!(is_used("const { USER } = process.env") && is_used("const {\n  USER,\n} = process.env"));
    assert!(!is_used("os.getenv(name); print('ask the USER first')"));
}
