//! Paje's kinds of record and their standard fields, for the writer and the reader alike.

use Field::{Alias, Color, Container, Filename, From, Key, Name, Peer, Time, To, Type, Value};

/// Each row has a record's name after `Paje`, SimGrid's id for it, and its fields.
macro_rules! records {
    ($($name:ident = $id:literal: $($field:ident)*;)*) => {
        /// A kind of record. Its number is its id in the files that instr writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RecordKind {
            $(
                #[doc = concat!("`Paje", stringify!($name), "`")]
                $name = $id,
            )*
        }

        impl RecordKind {
            /// Every kind, in the order of their ids.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its name in an `%EventDef` line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("Paje", stringify!($name)),)*
                }
            }

            /// Its standard fields, in the order in which they are written.
            pub fn fields(self) -> &'static [Field] {
                match self {
                    $(Self::$name => &[$($field),*],)*
                }
            }
        }
    };
}

records! {
    DefineContainerType = 0: Alias Type Name Color;
    DefineVariableType = 1: Alias Type Name Color;
    DefineStateType = 2: Alias Type Name Color;
    DefineEventType = 3: Alias Type Name Color;
    DefineLinkType = 4: Alias Type From To Name;
    DefineEntityValue = 5: Alias Type Name Color;
    CreateContainer = 6: Time Alias Type Container Name;
    DestroyContainer = 7: Time Type Name;
    SetVariable = 8: Time Type Container Value;
    AddVariable = 9: Time Type Container Value;
    SubVariable = 10: Time Type Container Value;
    SetState = 11: Time Type Container Value;
    PushState = 12: Time Type Container Value;
    PopState = 13: Time Type Container;
    ResetState = 14: Time Type Container;
    StartLink = 15: Time Type Container Value Peer Key;
    EndLink = 16: Time Type Container Value Peer Key;
    NewEvent = 17: Time Type Container Value;
    TraceFile = 18: Container Type Filename;
}

/// A standard field of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// When it happens.
    Time,
    /// A short name, by which later records may refer to what this one defines.
    Alias,
    /// The type concerned. In the definition of a type, the container type that it belongs to.
    Type,
    /// The name of what is defined, created or destroyed.
    Name,
    /// The colour of what is defined.
    Color,
    /// The container concerned. In a creation, the parent.
    Container,
    /// The value of a state, an event, a link or a variable.
    Value,
    /// The container type where the links of a type start.
    From,
    /// The container type where they end.
    To,
    /// The container where a link starts or ends.
    Peer,
    /// What pairs the start of a link with its end.
    Key,
    /// The name of another trace file.
    Filename,
}

impl Field {
    /// How many variants there are.
    pub const COUNT: usize = Filename as usize + 1;

    /// Whether a record may lack it.
    pub fn is_optional(self) -> bool {
        matches!(self, Alias | Color)
    }

    /// Its name in `record`, and then any name that it had in the first versions of the format.
    pub fn names(self, record: RecordKind) -> &'static [&'static str] {
        match (self, record) {
            (Type, RecordKind::DefineEntityValue) => &["Type", "EntityType"],
            (Type, _) if record.fields()[0] == Alias => &["Type", "ContainerType"],
            (Type, _) => &["Type"],
            (From, _) => &["StartContainerType", "SourceContainerType"],
            (To, _) => &["EndContainerType", "DestContainerType"],
            (Peer, RecordKind::StartLink) => &["StartContainer", "SourceContainer"],
            (Peer, _) => &["EndContainer", "DestContainer"],
            (Time, _) => &["Time"],
            (Alias, _) => &["Alias"],
            (Name, _) => &["Name"],
            (Color, _) => &["Color"],
            (Container, _) => &["Container"],
            (Value, _) => &["Value"],
            (Key, _) => &["Key"],
            (Filename, _) => &["Filename"],
        }
    }

    /// Its type in the `%EventDef` block of `record`.
    pub(super) fn type_name(self, record: RecordKind) -> &'static str {
        use RecordKind::{AddVariable, SetVariable, SubVariable};
        match (self, record) {
            (Time, _) => "date",
            (Color, _) => "color",
            (Value, SetVariable | AddVariable | SubVariable) => "double",
            _ => "string",
        }
    }
}
