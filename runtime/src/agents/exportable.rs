//! The variables that no confined hook may set for the agent's shell, which runs outside any sandbox.
//!
//! These are the names with which common programs load code, pick a program or a server, or are steered as an agent.
//! No list has every program's, so a grant still names what it allows.

use super::ALL;

/// A `*` at either end stands for any text there. Letter case does not count: zsh has `path`, and curl `https_proxy`.
#[rustfmt::skip]
const NEVER: &[&str] = &[
    // The shell, and the loader.
    "HOME", "USER", "LOGNAME", "PWD", "OLDPWD", "ENV", "IFS", "PS0", "PS1", "PS2", "PS3", "PS4", "PROMPT*", "RPROMPT*",
    "RPS1", "RPS2", "BASH*", "ZSH*", "ZDOTDIR", "NULLCMD", "READNULLCMD", "MODULE_PATH", "GLOBIGNORE", "HIST*", "INPUTRC",
    "POSIXLY_CORRECT", "RANDOM", "SRANDOM", "SECONDS", "OPTIND", "LINENO", "TMOUT", "TMP*", "TEMP", "TERM", "TERMINFO*",
    "TERMCAP", "XDG_*", "LD_*", "DYLD_*", "GCONV_*", "GLIBC_*", "MALLOC_*", "HOSTALIASES", "LOCALDOMAIN", "DBUS_*",
    "GIO_*", "GTK_*", "QT_*",
    // Programs that others start, and options that they are given.
    "*SHELL", "*PAGER", "*EDITOR", "VISUAL", "BROWSER", "*ASKPASS", "*_COMMAND", "*_CMD", "*_WRAPPER", "*_RSH",
    "*OPTIONS", "*OPTS", "*FLAGS", "LESS*", "MANOPT", "VIM*", "EXINIT", "CC", "CXX", "CPP", "LD", "AR", "AS", "FC",
    "MAKE*", "CMAKE_*", "GCC_*", "COMPILER_PATH", "LIBRARY_PATH", "*_INCLUDE_PATH", "PKG_CONFIG*", "CONFIG_SITE",
    "RIPGREP_*", "GIT_*", "GH_*", "HG*", "SVN_*", "SSH_*", "GPG_*", "GNUPGHOME", "SUDO_*", "PRE_COMMIT*", "HUSKY*",
    // Languages, and their packages.
    "NODE_*", "NPM_*", "PNPM_*", "YARN_*", "COREPACK_*", "BUN_*", "DENO_*", "NVM_*", "ESBUILD_*", "PYTHON*", "PYTEST_*",
    "PYENV_*", "PIP_*", "PIPX_*", "UV_*", "POETRY_*", "CONDA*", "VIRTUAL_ENV", "PERL*", "RUBY*", "RBENV_*", "GEM_*",
    "BUNDLE_*", "JAVA*", "JDK_*", "MAVEN_*", "GRADLE_*", "CARGO*", "RUSTC*", "RUSTDOC*", "RUSTUP_*", "GOROOT", "GOBIN",
    "GOENV", "GOAUTH", "GOCACHE*", "GOMODCACHE", "GOTOOLCHAIN", "GOWORK", "GOINSECURE", "GOPRIVATE", "GOSUMDB",
    "GONOSUM*", "CGO_*", "DOTNET_*", "CORECLR_*", "PHP*", "COMPOSER*", "LUA_*", "R_*", "ERL_*", "ASDF_*", "MISE_*",
    "DIRENV_*", "HOMEBREW_*",
    // Where requests go, and whom they trust.
    "*PROXY", "SSL*", "OPENSSL_*", "*_CA_BUNDLE", "CURL_*", "WGETRC", "NETRC", "DOCKER_*", "KUBE*", "AWS_*", "AZURE_*",
    "GOOGLE_*", "CLOUDSDK_*", "TF_*", "OPENAI_*", "OTEL_*", "MCP_*", "HOOKCELL*",
];
/// It only picks a mode.
const HARMLESS: &str = "NODE_ENV";

/// Whether a grant can let a hook set this variable.
pub fn is_exportable(name: &str) -> bool {
    if name == HARMLESS {
        return true;
    }
    let name = name.to_ascii_uppercase();
    let fits = |pattern: &&str| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => name == *pattern,
    };
    // Such as `CLASSPATH` and `FPATH`. A name like `TALLY_DB_PATH` is one file's.
    let is_search_path = name.ends_with("PATH") && !name.ends_with("_PATH");
    let steers_agent = ALL.iter().any(|agent| {
        name.starts_with(&agent.name.to_ascii_uppercase())
            || agent.own_hooks.env_file.as_ref().is_some_and(|file| file.steering.iter().any(fits))
            || agent.dangerous_variables().iter().any(|variable| variable.is_named(&name))
    });
    !is_search_path && !steers_agent && !NEVER.iter().any(fits)
}
