//! The component's side of `hook.wit`.

use crate::call::{self, Answer, HookFn};

#[allow(unsafe_code)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "hook.wit",
        // The linker merges this with the standard library's copy, so it lists the whole interface.
        inline: "
            package hookcell:sdk;

            world sdk {
                include hookcell:hook/hook@0.1.0;
                import wasi:cli/environment@0.2.0;
            }

            package wasi:cli@0.2.0 {
                interface environment {
                    get-environment: func() -> list<tuple<string, string>>;
                    get-arguments: func() -> list<string>;
                    initial-cwd: func() -> option<string>;
                }
            }
        ",
        world: "hookcell:sdk/sdk",
        generate_all,
        pub_export_macro: true,
    });
}

pub fn handle<F: HookFn<P>, P>(function: F, event: String, config: &str) -> bindings::Reply {
    match call::call(function, event, config) {
        Answer::Proceed(output) => bindings::Reply::Proceed(output),
        Answer::Block(reason) => bindings::Reply::Block(reason),
        Answer::Fail(message) => bindings::Reply::Fail(message),
    }
}

/// Rust's libc ignores `initial-cwd` and starts in `/`.
///
/// Only `files: false` leaves this out, because the settings may grant files that the manifest does not name.
pub fn enter_project() {
    if let Some(project) = bindings::wasi::cli::environment::initial_cwd() {
        // A hook that cannot see the project must still get to judge the event.
        let _ = std::env::set_current_dir(project);
    }
}
