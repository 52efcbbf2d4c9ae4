//! The macro behind the public enums that have one spelling for each variant.
//!
//! Private enums derive the same from `strum`. These do not, because its traits and methods would
//! become part of the public API.

/// Declares an enum with serde, `Display`, `as_str` and a parser that all share one spelling.
/// `Ord` follows the order of the variants. Further derives can go on top, as on any enum.
macro_rules! public_enum {
    (
        $(#[$attribute:meta])*
        $vis:vis enum $name:ident { $($variant:ident = $text:literal),+ $(,)? }
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        #[non_exhaustive]
        $vis enum $name {
            $(
                #[doc = concat!("`", $text, "`")]
                #[serde(rename = $text)]
                $variant
            ),+
        }

        impl $name {
            #[allow(dead_code, reason = "not every enum is iterated")]
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            /// The variant with that spelling, in any letter case.
            #[allow(dead_code, reason = "not every enum is parsed")]
            pub(crate) fn from_spelling(text: &str) -> Option<Self> {
                let mut variants = Self::ALL.iter().copied();
                variants.find(|variant| variant.as_str().eq_ignore_ascii_case(text))
            }

            /// Its spelling in ibmon's output.
            $vis const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

pub(crate) use public_enum;
