//! Writes the JSON of the `hookcell:manifest` section at compile time.

use hookcell_protocol::Capability;

use crate::EventKind;

/// The keys of `hook!`. Each is a reference, so that the macro can treat them all alike.
pub struct Keys {
    pub events: &'static [EventKind],
    pub matcher: &'static str,
    pub guard: &'static bool,
    pub read: &'static [&'static str],
    pub write: &'static [&'static str],
    pub env: &'static [&'static str],
    pub net: &'static [&'static str],
    pub exec: &'static [&'static str],
    pub approve: &'static bool,
    pub rewrite: &'static bool,
    pub files: &'static bool,
    pub config: &'static [&'static str],
}

impl Keys {
    pub const DEFAULT: Self = Self {
        events: &[],
        matcher: "",
        guard: &false,
        read: &[],
        write: &[],
        env: &[],
        net: &[],
        exec: &[],
        approve: &false,
        rewrite: &false,
        files: &true,
        config: &[],
    };

    const fn request(&self, capability: Capability) -> Request {
        match capability {
            Capability::Read => Request::List(self.read),
            Capability::Write => Request::List(self.write),
            // What to hide is for the hook's user to say, and only a command exports.
            Capability::Hide | Capability::Export => Request::None,
            Capability::Env => Request::List(self.env),
            // Left out when empty, as the first hookcell refuses a manifest with these keys.
            Capability::Net if self.net.is_empty() => Request::None,
            Capability::Exec if self.exec.is_empty() => Request::None,
            Capability::Net => Request::List(self.net),
            Capability::Exec => Request::List(self.exec),
            Capability::Approve => Request::Flag(*self.approve),
            Capability::Rewrite => Request::Flag(*self.rewrite),
        }
    }
}

/// What the manifest holds under one key of `capabilities`.
enum Request {
    List(&'static [&'static str]),
    Flag(bool),
    None,
}

pub struct Manifest {
    pub name: &'static str,
    pub version: &'static str,
    pub description: &'static str,
    /// The one event that the function takes, or `None` if it takes all.
    pub event_taken: Option<EventKind>,
    pub keys: Keys,
}

impl Manifest {
    pub const fn json_len(&self) -> usize {
        self.write::<0>().len
    }

    /// `N` must be [`Self::json_len`].
    pub const fn json<const N: usize>(&self) -> [u8; N] {
        let json = self.write::<N>();
        assert!(json.len == N);
        json.bytes
    }

    const fn write<const N: usize>(&self) -> Json<N> {
        let keys = &self.keys;
        let asks_for_files = !keys.read.is_empty() || !keys.write.is_empty();
        assert!(*keys.files || !asks_for_files, "a hook with `read` or `write` opens files; remove `files: false`");
        let mut json = Json { bytes: [0; N], len: 0 };
        json.raw(r#"{"format":1,"name":"#).string(self.name);
        json.raw(r#","version":"#).string(self.version);
        json.raw(r#","description":"#).string(self.description);
        json.raw(r#","events":"#).events(self.events());
        json.raw(r#","matcher":"#).string_or_null(keys.matcher);
        json.raw(r#","guard":"#).flag(*keys.guard);
        if !keys.config.is_empty() {
            json.raw(r#","config":"#).strings(keys.config);
        }
        json.raw(r#","capabilities":{"#);
        let mut rest = Capability::ALL;
        let mut separator = "";
        while let [capability, tail @ ..] = rest {
            match keys.request(*capability) {
                Request::List(entries) => json.raw(separator).key(capability.name()).strings(entries),
                Request::Flag(flag) => json.raw(separator).key(capability.name()).flag(flag),
                Request::None => &mut json,
            };
            separator = ",";
            rest = tail;
        }
        json.raw("}}");
        json
    }

    /// A panic here is a compile error in the hook's crate.
    const fn events(&self) -> &[EventKind] {
        match (self.keys.events, &self.event_taken) {
            ([], None) => panic!("this hook takes `Event`, so list its events: hook!(function, events: [PreToolUse])"),
            (listed, None) => listed,
            ([], Some(taken)) => std::slice::from_ref(taken),
            (listed @ [only], Some(taken)) if *only as u8 == *taken as u8 => listed,
            _ => panic!("`events` must list just the event that the function takes; for several, take `Event`"),
        }
    }
}

/// Counts the bytes that do not fit, so that a first pass with no room measures the text.
struct Json<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Json<N> {
    const fn byte(&mut self, byte: u8) -> &mut Self {
        if self.len < N {
            self.bytes[self.len] = byte;
        }
        self.len += 1;
        self
    }

    const fn raw(&mut self, text: &str) -> &mut Self {
        let mut rest = text.as_bytes();
        while let [byte, tail @ ..] = rest {
            self.byte(*byte);
            rest = tail;
        }
        self
    }

    const fn key(&mut self, name: &str) -> &mut Self {
        self.string(name).byte(b':')
    }

    const fn flag(&mut self, flag: bool) -> &mut Self {
        self.raw(if flag { "true" } else { "false" })
    }

    const fn string(&mut self, text: &str) -> &mut Self {
        const HEX: &[u8; 16] = b"0123456789abcdef";
        self.byte(b'"');
        let mut rest = text.as_bytes();
        while let &[byte, ref tail @ ..] = rest {
            match byte {
                b'"' | b'\\' => self.byte(b'\\').byte(byte),
                ..b' ' => self.raw(r"\u00").byte(HEX[byte as usize / 16]).byte(HEX[byte as usize % 16]),
                _ => self.byte(byte),
            };
            rest = tail;
        }
        self.byte(b'"')
    }

    const fn string_or_null(&mut self, text: &str) -> &mut Self {
        if text.is_empty() { self.raw("null") } else { self.string(text) }
    }

    const fn strings(&mut self, mut rest: &[&str]) -> &mut Self {
        self.byte(b'[');
        while let [text, tail @ ..] = rest {
            self.string(text).raw(if tail.is_empty() { "" } else { "," });
            rest = tail;
        }
        self.byte(b']')
    }

    const fn events(&mut self, mut rest: &[EventKind]) -> &mut Self {
        self.byte(b'[');
        while let [event, tail @ ..] = rest {
            self.string(event.name()).raw(if tail.is_empty() { "" } else { "," });
            rest = tail;
        }
        self.byte(b']')
    }
}
