//! The user and the machine as the system records them, which no variable can change.

use std::ffi::{CStr, OsStr};
use std::io::{BufRead, BufReader};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{system, users};

struct Account {
    name: String,
    home: PathBuf,
}

static ACCOUNT: LazyLock<Option<Account>> = LazyLock::new(look_up);

/// `None` for a user without an account, as in some containers.
pub fn home() -> Option<&'static Path> {
    ACCOUNT.as_ref().map(|account| account.home.as_path()).filter(|home| home.is_absolute())
}

/// The account's name, or else the user's number.
pub fn name() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        let number = users::account_number().to_string();
        let local = local_account(&number).map(|account| account.name);
        local.or_else(|| Some(ACCOUNT.as_ref()?.name.clone())).unwrap_or(number)
    });
    &NAME
}

/// Reading the file spares setting up the C library's name service at every event.
fn local_account(number: &str) -> Option<Account> {
    let mut lines = BufReader::new(std::fs::File::open("/etc/passwd").ok()?).split(b'\n').map_while(Result::ok);
    lines.find_map(|line| parse(&line, number))
}

/// A line in the format of `/etc/passwd`, if it is about this user.
fn parse(line: &[u8], number: &str) -> Option<Account> {
    let fields: Vec<&[u8]> = line.split(|&byte| byte == b':').collect();
    let [name, _, user, _, _, home, _] = fields[..] else { return None };
    (user == number.as_bytes())
        .then(|| Account { name: String::from_utf8_lossy(name).into(), home: OsStr::from_bytes(home).into() })
}

fn look_up() -> Option<Account> {
    if !system::has_glibc_inside() {
        return ask_c_library();
    }
    let number = users::account_number().to_string();
    local_account(&number).or_else(|| ask_getent(&number))
}

/// glibc loads a plugin for each source in `/etc/nsswitch.conf` but `files` and `dns`, as for LDAP. The machine's
/// plugins are made for the machine's glibc and can crash ours, so a static binary never loads one.
fn ask_getent(number: &str) -> Option<Account> {
    // No variable may choose the program or change its answer.
    let ask = |program| Command::new(program).args(["passwd", number]).env_clear().output().ok();
    let answer = ["/usr/bin/getent", "/run/current-system/sw/bin/getent"].into_iter().find_map(ask)?;
    parse(&answer.stdout, number).filter(|_| answer.status.success())
}

#[expect(unsafe_code)]
fn ask_c_library() -> Option<Account> {
    let user = users::account_number();
    let mut account = MaybeUninit::uninit();
    let mut found = std::ptr::null_mut();
    let mut texts = vec![0; 16 * 1024];
    // SAFETY: the call fills `account` with pointers into `texts`, and points `found` at it only if it succeeds.
    let (name, folder) = unsafe {
        libc::getpwuid_r(user, account.as_mut_ptr(), texts.as_mut_ptr(), texts.len(), &raw mut found);
        let found = found.as_ref()?;
        (CStr::from_ptr(found.pw_name.as_ref()?), CStr::from_ptr(found.pw_dir.as_ref()?))
    };
    Some(Account { name: name.to_string_lossy().into(), home: OsStr::from_bytes(folder.to_bytes()).into() })
}

#[expect(unsafe_code)]
pub fn host_name() -> Option<String> {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes at most the length that it is given.
    let status = unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    let name = CStr::from_bytes_until_nul(&name).ok().filter(|_| status == 0)?;
    Some(name.to_string_lossy().into())
}
