//! The macro that turns a function into a component.

/// Makes a function the crate's hook. Use it once per crate.
///
/// ```
/// use hookcell_sdk::{Event, Reply, Result, hook};
///
/// fn count(event: Event) -> Result<Reply> {
///     std::fs::write("/state/last-event", event.name())?;
///     Ok(Reply::pass())
/// }
///
/// hook!(count, events: [PostToolUse, PostToolUseFailure], matcher: "Write|Edit", write: ["@state"]);
/// ```
///
/// The keys are optional and go in any order. With the Cargo package's name, version and description
/// they form a manifest, which hookcell reads without running the component. The manifest only asks:
/// the settings decide when the hook runs and what it is granted.
///
/// | Key | Default | Meaning |
/// |---|---|---|
/// | `events` | the function's event | The events to run on. Required if the function takes [`Event`](crate::Event) |
/// | `matcher` | everything | The tools, or other subjects, to run on |
/// | `guard` | `false` | A failure of the hook should block the event |
/// | `read`, `write` | `[]` | The files and folders that it needs |
/// | `env` | `[]` | The environment variables that it needs |
/// | `net` | `[]` | The hosts that it reaches through `wasi:http` |
/// | `exec` | `[]` | The programs that it runs through [`process`](crate::process) |
/// | `approve` | `false` | It answers [`Reply::allow`](crate::Reply::allow) |
/// | `rewrite` | `false` | It changes a tool's input or output |
/// | `config` | `[]` | The keys of its config, for `hookcell inspect` and `hookcell add` to show |
/// | `files` | `true` | `false` says that it opens no files. It then starts in `/`, and loads faster |
///
/// # Mistakes that do not compile
///
/// An unknown or repeated key:
///
/// ```compile_fail,E0560
/// # use hookcell_sdk::*;
/// # fn check(_: PreToolUse) -> Result<Reply> { Ok(Reply::pass()) }
/// hook!(check, gaurd: true);
/// ```
///
/// An unknown event:
///
/// ```compile_fail,E0425
/// # use hookcell_sdk::*;
/// # fn check(_: Event) -> Result<Reply> { Ok(Reply::pass()) }
/// hook!(check, events: [BeforeTool]);
/// ```
///
/// An event that the function does not take:
///
/// ```compile_fail,E0080
/// # use hookcell_sdk::*;
/// fn check(_: PreToolUse) -> Result<Reply> { Ok(Reply::pass()) }
/// hook!(check, events: [PreToolUse, Stop]);
/// ```
///
/// A grant of files to a hook that opens none:
///
/// ```compile_fail,E0080
/// # use hookcell_sdk::*;
/// # fn check(_: PreToolUse) -> Result<Reply> { Ok(Reply::pass()) }
/// hook!(check, files: false, read: ["."]);
/// ```
///
/// No events at all:
///
/// ```compile_fail,E0080
/// # use hookcell_sdk::*;
/// fn check(_: Event) -> Result<Reply> { Ok(Reply::pass()) }
/// hook!(check);
/// ```
#[macro_export]
macro_rules! hook {
    ($function:path $(, $key:ident : $value:expr)* $(,)?) => {
        const _: () = {
            const __HOOKCELL_MANIFEST: $crate::__private::Manifest =
                $crate::__manifest!($function $(, $key: $value)*);
            $crate::__export!($function, __HOOKCELL_MANIFEST);
        };
    };
}

/// The keys become a struct's fields, so the compiler itself reports a wrong one and suggests the right one.
#[doc(hidden)]
#[macro_export]
macro_rules! __manifest {
    ($function:path $(, $key:ident : $value:expr)*) => {
        $crate::__private::Manifest {
            name: ::core::env!("CARGO_PKG_NAME"),
            version: ::core::env!("CARGO_PKG_VERSION"),
            description: ::core::env!("CARGO_PKG_DESCRIPTION"),
            event_taken: $crate::__private::event_taken_by(&$function),
            keys: {
                use $crate::EventKind::*;
                // Clippy objects to the defaults when a hook gives every key.
                #[allow(clippy::needless_update)]
                $crate::__private::Keys { $($key: &$value,)* ..$crate::__private::Keys::DEFAULT }
            },
        }
    };
}

#[cfg(target_family = "wasm")]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($function:path, $manifest:ident) => {
        #[unsafe(link_section = "hookcell:manifest")]
        static __HOOKCELL_SECTION: [u8; $manifest.json_len()] = $manifest.json();

        struct __HookcellGuest;

        impl __HookcellGuest {
            fn answer(
                event: ::std::string::String,
                apart: ::core::option::Option<$crate::__private::TextApart>,
                config: &str,
            ) -> $crate::__private::bindings::Reply {
                if const { *$manifest.keys.files } {
                    $crate::__private::enter_project();
                }
                $crate::__private::handle($function, event, apart, config)
            }
        }

        impl $crate::__private::bindings::Guest for __HookcellGuest {
            fn handle(
                event: ::std::string::String,
                config: ::std::string::String,
            ) -> $crate::__private::bindings::Reply {
                Self::answer(event, ::core::option::Option::None, &config)
            }

            fn hookcell_sdk_handle_write(
                event: ::std::string::String,
                field: ::std::string::String,
                text: ::std::string::String,
                config: ::std::string::String,
            ) -> $crate::__private::bindings::WriteReply {
                Self::answer(event, ::core::option::Option::Some($crate::__private::TextApart { field, text }), &config).into()
            }
        }

        $crate::__private::bindings::export!(__HookcellGuest with_types_in $crate::__private::bindings);
    };
}

/// There is nothing to export natively, but the same mistakes must fail to compile.
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($function:path, $manifest:ident) => {
        const _: usize = $manifest.json_len();
    };
}
