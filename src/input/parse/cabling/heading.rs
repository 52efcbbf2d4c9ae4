//! What one heading of a cabling plan says about its column.
//!
//! A heading is read word by word. `Z-Node Name` is a name, of the end called `z`. A heading with a
//! word that is not known here, as in `Cable colour` or `Patch panel port`, is of no interest.

/// Words that say which end is meant, each with its other spellings.
const SIDES: [&[&str]; 12] = [
    &["a"],
    &["b"],
    &["z"],
    &["1"],
    &["2"],
    &["source", "src", "from", "start"],
    &["destination", "dest", "dst", "to", "target"],
    &["end"],
    &["local", "near"],
    &["peer", "remote", "far", "neighbor", "neighbour"],
    &["upper"],
    &["lower"],
];
/// Words for a thing that has ports. They also tell the ends apart, as in `Host port`.
const THINGS: [&[&str]; 7] = [
    &["node"],
    &["device", "dev", "system"],
    &["switch", "sw"],
    &["host", "server"],
    &["leaf"],
    &["spine"],
    &["core"],
];
const ADAPTER: [&str; 4] = ["hca", "adapter", "nic", "interface"];
/// Some NDT files start their headings with `#Fields:`.
const FILLER: [&str; 11] = [
    "number", "num", "no", "nr", "ib", "side", "link", "expected", "the", "fields", "endpoint",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Name,
    Port,
    Adapter,
    Guid,
    Width,
    Speed,
    /// What kind of cable it is, or whether it is in use.
    Kind,
    /// What is at one end.
    EndType,
    Rack,
    /// It stands for the rack, if there is no such column.
    Location,
    RackUnit,
    /// What is written on the cable.
    CableLabel,
    CableId,
    Length,
    LengthUnit,
    Other,
}

#[derive(Debug)]
pub(super) struct Heading {
    pub field: Field,
    /// The words that tie it to one end, in their first spelling.
    pub qualifiers: Vec<&'static str>,
}

impl Heading {
    /// Whether it says `name` of nothing in particular, as NetBox's `side_a_name` does of a port.
    pub fn is_bare_name(&self) -> bool {
        let is_thing = |word: &&str| THINGS.iter().any(|thing| thing[0] == *word);
        self.field == Field::Name && !self.qualifiers.iter().any(is_thing)
    }

    pub fn of(title: &str) -> Self {
        let words = words_of(title);
        let mut qualifiers: Vec<_> = words.iter().filter_map(|word| qualifier(word)).collect();
        // In `A-End` it is a filler, and in `EndDevice` the side.
        if qualifiers
            .iter()
            .filter(|word| SIDES.iter().any(|side| side[0] == **word))
            .count()
            > 1
        {
            qualifiers.retain(|&word| word != "end");
        }
        let rest: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .filter(|word| qualifier(word).is_none() && !FILLER.contains(word))
            .collect();
        let has = |word: &str| rest.contains(&word);
        let has_only = |known: &[&str]| {
            rest.iter()
                .all(|word| known.contains(word) || ADAPTER.contains(word))
        };
        let names_adapter = rest.iter().any(|word| ADAPTER.contains(word));

        let field = if has("width") {
            Field::Width
        } else if has("speed") || rest == ["rate"] {
            Field::Speed
        } else if let Some(field) = beyond_the_link(&rest, &qualifiers) {
            field
        } else if has("guid") && has_only(&["guid", "port"]) {
            Field::Guid
        } else if rest == ["termination"] || (has("port") && has_only(&["port", "id"])) {
            Field::Port
        } else if names_adapter && has_only(&["name"]) {
            Field::Adapter
        } else if (has("name") || !qualifiers.is_empty()) && has_only(&["name"]) {
            Field::Name
        } else {
            Field::Other
        };
        Self { field, qualifiers }
    }
}

/// The columns that say nothing of which ports are joined. `words` are without the qualifiers.
fn beyond_the_link(words: &[&str], qualifiers: &[&str]) -> Option<Field> {
    let field = match words {
        ["rack" | "cabinet"] | ["rack" | "cabinet", "name" | "id"] => Field::Rack,
        ["location"] => Field::Location,
        ["u" | "ru" | "elevation"]
        | ["u", "height" | "position"]
        | ["rack", "u" | "unit" | "position"] => Field::RackUnit,
        ["type"] | ["termination", "type"] if !qualifiers.is_empty() => Field::EndType,
        _ if !qualifiers.is_empty() => return None,
        ["type" | "state" | "status"] | ["cable", "type"] => Field::Kind,
        ["label"] | ["cable", "label" | "name"] => Field::CableLabel,
        ["id" | "cable"] | ["cable", "id"] => Field::CableId,
        ["length", "unit"] => Field::LengthUnit,
        ["length", ..] | ["cable", "length", ..] => Field::Length,
        _ => return None,
    };
    Some(field)
}

fn qualifier(word: &str) -> Option<&'static str> {
    let mut spellings = SIDES.iter().chain(&THINGS);
    Some(spellings.find(|spellings| spellings.contains(&word))?[0])
}

/// Splits `StartPort`, `peer_port`, `PEERPORT` and `Port2` alike.
fn words_of(title: &str) -> Vec<String> {
    const ENDINGS: [&str; 8] = [
        "name", "port", "guid", "device", "node", "type", "speed", "rate",
    ];

    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in title.chars() {
        let starts_word = letter.is_uppercase() && previous.is_lowercase();
        if starts_word || letter.is_ascii_digit() != previous.is_ascii_digit() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }

    let mut words = Vec::new();
    for word in spaced.split(|letter: char| !letter.is_alphanumeric()) {
        let ending = ENDINGS.iter().find(|ending| word.ends_with(**ending));
        let (start, end) = word.split_at(word.len() - ending.map_or(0, |ending| ending.len()));
        words.extend(
            [start, end]
                .into_iter()
                .filter(|part| !part.is_empty())
                .map(str::to_owned),
        );
    }
    words
}
