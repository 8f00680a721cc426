//! The agents that hookcell knows. To add one, give it a folder here and a line in `list.rs`.
//!
//! | File | Holds |
//! |---|---|
//! | `mod.rs` | The descriptor: what the agent sends and obeys, where it keeps hooks, and what can skip one |
//! | `names.rs` | Its secrets, scratch folders and programs. It is plain data, which the guards compile in |
//! | `hosting.rs` | If it can be locked down: how, and where its plugins are |

macro_rules! agents {
    ($($folder:ident)*) => {
        $(mod $folder;)*

        pub static ALL: &[&super::Agent] = &[$(&$folder::AGENT),*];
    };
}

include!("list.rs");
