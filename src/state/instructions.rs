//! Carrying out what an operator tells a state directory.

use std::path::Path;

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::{
    State, database::read_known_fabrics, directory::has_database, memory::Memory, silences,
};
use crate::model::{
    Action, BadInstruction, Event, Instruction, KnownFabric, PlannedWork, Receipt, RepairNote,
    fold_host_list,
    plant::{Chosen, Directory, SelectError, only_fabric},
    printable,
};

/// In characters: a reason, a note or a user's name.
const LONGEST_TEXT: usize = 1000;

impl State {
    /// When it returns `Ok`, the change is on disk.
    pub fn obey(&mut self, instruction: &Instruction, now: Timestamp) -> Result<Receipt> {
        let directory = self.directory().map(Path::to_owned);
        let directory = directory.ok_or_else(|| anyhow!("no state directory is kept"))?;
        let by = text(&instruction.by)?;
        match &instruction.action {
            Action::AddSilence { .. } | Action::RemoveSilence { .. } => {
                let receipt = change_silences(&directory, instruction, now)?;
                self.note_instruction();
                Ok(receipt)
            }
            Action::Repaired { what, note } => {
                let repair = RepairNote {
                    time: now,
                    by,
                    note: note.as_deref().map(text).transpose()?,
                };
                let repair = |memory: &mut Memory, chosen: &Chosen| memory.repair(chosen, &repair);
                self.change_memory(instruction, what, |_, _| Ok(()), repair)
            }
            Action::Forget { what } => {
                let retire =
                    |memory: &mut Memory, chosen: &Chosen| memory.retire(chosen, &by, now.into());
                self.change_memory(instruction, what, Memory::ensure_gone, retire)
            }
        }
    }

    /// Changes nothing unless every word is known and passes the `guard`.
    fn change_memory(
        &mut self,
        instruction: &Instruction,
        what: &[String],
        guard: impl Fn(&Memory, &Chosen) -> Result<(), BadInstruction>,
        change: impl Fn(&mut Memory, &Chosen) -> Event,
    ) -> Result<Receipt> {
        self.load()?;
        // A disk that is full should refuse the change before the memory has it.
        self.memory.unsaved.has_fabrics = true;
        self.save()?;

        let fabrics = narrowed(self.memory.known_fabrics(), instruction)?;
        let selection = Directory::of_known(&fabrics).select(what).map_err(bad)?;
        if !selection.unknown.is_empty() {
            let list = fold_host_list(selection.unknown.iter().map(String::as_str));
            return Err(bad(format!(
                "found no {}; nothing was changed",
                printable(&list)
            ))
            .into());
        }
        let mut places: Vec<_> = fabrics.iter().zip(&selection.of_fabric).collect();
        places.retain(|(_, chosen)| !chosen.ports.is_empty());
        if places.is_empty() {
            return Err(bad("name a host, a switch or a cable").into());
        }
        places
            .iter()
            .try_for_each(|(_, chosen)| guard(&self.memory, chosen))?;

        let mut events = Vec::new();
        for (fabric, chosen) in places {
            events.push(change(&mut self.memory, chosen).logged(&fabric.name));
        }
        self.add_events(&events);
        self.note_changed_memory();
        self.note_instruction();
        self.save()?;
        Ok(Receipt {
            events,
            ..Receipt::default()
        })
    }
}

/// The silences are a file of their own, so this needs no hold on the directory.
pub(crate) fn change_silences(
    directory: &Path,
    instruction: &Instruction,
    now: Timestamp,
) -> Result<Receipt> {
    let by = text(&instruction.by)?;
    let mut receipt = Receipt::default();
    match &instruction.action {
        Action::AddSilence {
            what,
            check,
            reason,
            until,
            id,
        } => {
            if let Some(check) = check {
                PlannedWork::ensure_can_cover(check).map_err(bad)?;
            }
            if what.is_empty() || *until <= now {
                return Err(
                    bad("a silence needs something to cover, and an end that is to come").into(),
                );
            }
            receipt.warnings = doubts_on_names(directory, instruction, what, now)?;
            let work = PlannedWork {
                id: id.unwrap_or(0),
                what: what.clone(),
                check: check.clone(),
                reason: text(reason)?,
                until: *until,
                by: Some(by),
                fabric: instruction.fabric.clone(),
            };
            receipt.silences = vec![silences::edit(directory, |file| file.add(work))?];
        }
        Action::RemoveSilence { id } => {
            let removed = silences::edit(directory, |file| file.remove(*id, by, now))?;
            let unknown = || {
                bad(format!(
                    "there is no silence {id}; `ibmon silence list` shows them"
                ))
            };
            receipt.silences = vec![removed.ok_or_else(unknown)?];
        }
        Action::Repaired { .. } | Action::Forget { .. } => {
            return Err(bad("that is no silence").into());
        }
    }
    Ok(receipt)
}

/// A mistyped name would silence nothing, and nobody would notice until the alarms came.
fn doubts_on_names(
    directory: &Path,
    instruction: &Instruction,
    words: &[String],
    now: Timestamp,
) -> Result<Vec<String>> {
    let fabrics = if has_database(directory) {
        read_known_fabrics(directory, now)?
    } else {
        Vec::new()
    };
    if fabrics.is_empty() {
        let path = directory.display();
        return Ok(vec![format!(
            "{path} holds no fabric yet, so the names cannot be checked"
        )]);
    }
    let fabrics = narrowed(fabrics, instruction)?;
    let known = Directory::of_known(&fabrics);
    let mut doubts = Vec::new();
    for word in words.chunks(1) {
        let idle = match known.select(word) {
            Ok(selection) => fold_host_list(selection.unknown.iter().map(String::as_str)),
            // The state lacks the ports that never had a cable.
            Err(SelectError::NoSuchPort { .. }) => word[0].clone(),
            Err(error) => return Err(bad(error).into()),
        };
        if !idle.is_empty() {
            let idle = printable(&idle);
            doubts.push(format!(
                "the state knows no cable at {idle}, so this may silence nothing there"
            ));
        }
    }
    Ok(doubts)
}

fn narrowed(
    fabrics: Vec<KnownFabric>,
    instruction: &Instruction,
) -> Result<Vec<KnownFabric>, BadInstruction> {
    only_fabric(fabrics, instruction.fabric.as_deref(), |fabric| {
        &fabric.name
    })
    .map_err(bad)
}

fn text(typed: &str) -> Result<String, BadInstruction> {
    if typed.chars().count() > LONGEST_TEXT {
        return Err(bad(format!(
            "keep a reason, a note or a name to {LONGEST_TEXT} characters"
        )));
    }
    Ok(printable(typed))
}

fn bad(why: impl ToString) -> BadInstruction {
    BadInstruction(why.to_string())
}
