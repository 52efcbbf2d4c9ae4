//! A device's answers to NVIDIA's vendor class, and the ways in which they can go wrong.
//!
//! The layouts are checked against NVIDIA's own tools with `scripts/lab/firmware.c`. This one is for
//! what that cannot do: virtual time, keys, and replies that are busy or garbled.

use std::time::Duration;

const BITS_PER_SECOND: f64 = 200e9;
const GENERAL_INFO: u16 = 0x17;
const STATUS_BUSY: u16 = 0x01;
const STATUS_NO_SUCH_REGISTER: u16 = 0x14;
const STATUS_BAD_PARAMETER: u16 = 0x1C;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Manner {
    #[default]
    Sound,
    Silent,
    Busy,
    /// Each register comes back with every bit set.
    Garbled,
    /// It lists its registers, and has none of them.
    Refusing,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Firmware {
    pub manner: Manner,
    pub vs_key: u64,
    pub has_slow_fan: bool,
    /// The IDs of the registers that it lists and refuses, and of those that it does not list.
    pub refuses: Vec<u16>,
    pub does_not_list: Vec<u16>,
    /// It refuses to give the InfiniBand number of this port of the chip, with this status.
    pub hole: Option<Hole>,
    /// For how long it had been running when the fabric's clock began.
    pub head_start: Duration,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Hole {
    pub chip_port: u8,
    pub status: u16,
}

/// The physical layer of one port.
#[derive(Debug, Clone, Default)]
pub(crate) struct Signal {
    /// Part of its module's serial.
    pub cable: u32,
    pub is_dim: bool,
    pub down_reason: u8,
    effective_ber: f64,
    /// What had been counted when the rate last changed.
    errors_before: f64,
    changed_at: Duration,
}

impl Signal {
    pub fn set_effective_ber(&mut self, rate: f64, now: Duration) {
        self.errors_before = self.errors(now);
        self.changed_at = now;
        self.effective_ber = rate;
    }

    fn errors(&self, now: Duration) -> f64 {
        let seconds = now.saturating_sub(self.changed_at).as_secs_f64();
        self.errors_before + seconds * BITS_PER_SECOND * self.effective_ber
    }
}

/// Turns a request into its reply, and returns the status. `signals` has one for each of the chip's
/// ports from 1, whose numbers are the reverse of their InfiniBand numbers.
pub(super) fn answer(
    firmware: &Firmware,
    signals: &[&Signal],
    now: Duration,
    mad: &mut [u8],
) -> Option<u16> {
    if firmware.manner == Manner::Silent || mad[24..32] != firmware.vs_key.to_be_bytes() {
        return None;
    }
    if firmware.manner == Manner::Busy {
        return Some(STATUS_BUSY);
    }
    if mad[16..18] == GENERAL_INFO.to_be_bytes() {
        let info = &mut mad[32..];
        put_word(info, 0x80, 1 << 20);
        put_word(info, 0x1C, (firmware.head_start + now).as_secs() as u32);
        put_word(info, 0x44, 27);
        info[0x30..0x34].copy_from_slice(b"MT_1");
        return Some(0);
    }
    let id = u16::from_be_bytes([mad[22], mad[23]]);
    let register = &mut mad[36..];
    if firmware.refuses.contains(&id) {
        return Some(STATUS_NO_SUCH_REGISTER);
    }
    if let Some(hole) = firmware.hole
        && id == 0x500A
        && register[1] == hole.chip_port
    {
        return Some(hole.status);
    }
    Some(match (id, firmware.manner) {
        (0x507F, Manner::Sound) => {
            let unlisted = firmware.does_not_list.iter().map(|id| 1 << (id - 0x5000));
            register.fill(0xFF);
            register[0x08..0x18].copy_from_slice(&(!unlisted.sum::<u128>()).to_be_bytes());
            0
        }
        (0x507F | 0x907F, _) | (_, Manner::Garbled) => {
            register.fill(0xFF);
            0
        }
        (_, Manner::Refusing) => STATUS_NO_SUCH_REGISTER,
        (0x9000.., _) => fill_hardware(firmware, id, register),
        _ => fill_port(signals, id, now, register),
    })
}

fn put_word(bytes: &mut [u8], offset: usize, value: u32) {
    bytes[offset..][..4].copy_from_slice(&value.to_be_bytes());
}

fn put_counter(bytes: &mut [u8], offset: usize, value: f64) {
    bytes[offset..][..8].copy_from_slice(&(value as u64).to_be_bytes());
}

fn fill_hardware(firmware: &Firmware, id: u16, register: &mut [u8]) -> u16 {
    const FIRST_FAN: u32 = 1 << 17;

    match id {
        0x9001 => put_word(register, 0x04, FIRST_FAN),
        0x9003 => put_word(
            register,
            0x04,
            if firmware.has_slow_fan { 900 } else { 6400 },
        ),
        0x9007 => put_word(
            register,
            0x00,
            if firmware.has_slow_fan { FIRST_FAN } else { 0 },
        ),
        0x900A => put_word(register, 0x04, 45 * 8),
        0x9021 => register[..2].copy_from_slice(b"S1"),
        _ => return STATUS_NO_SUCH_REGISTER,
    }
    0
}

fn fill_port(signals: &[&Signal], id: u16, now: Duration, register: &mut [u8]) -> u16 {
    let is_by_infiniband_number = register[2] >> 6 == 1;
    let own_number = match usize::from(register[1]) {
        number if is_by_infiniband_number => (signals.len() + 1).saturating_sub(number),
        number => number,
    };
    let Some(signal) = own_number
        .checked_sub(1)
        .and_then(|index| signals.get(index))
    else {
        return STATUS_BAD_PARAMETER;
    };
    match (id, register[7]) {
        (0x500A, _) => register[3] = (signals.len() + 1 - own_number) as u8,
        (0x5002, _) => {
            register[3] = 4;
            (0..4).for_each(|lane| put_word(register, 4 + 4 * lane, (lane as u32) << 16));
        }
        (0x5008, _) => fill_statistics(signal, now, &mut register[8..]),
        (0x5031, 3) => fill_module(signal, &mut register[8..]),
        (0x5031, 6) => put_word(&mut register[8..], 0x04, signal.down_reason.into()),
        _ => return STATUS_NO_SUCH_REGISTER,
    }
    0
}

fn fill_statistics(signal: &Signal, now: Duration, group: &mut [u8]) {
    const NO_ERRORS: u32 = 255 << 8 | 15;

    let bits = now.as_secs_f64() * BITS_PER_SECOND;
    let errors = signal.errors(now).floor();
    put_counter(group, 0x00, now.as_millis() as f64);
    put_counter(group, 0x08, bits);
    put_counter(group, 0x7C, errors);
    let magnitude = -(errors / bits).log10().floor();
    let average = (magnitude as u32) << 8 | (errors / bits * 10_f64.powf(magnitude)) as u32;
    put_word(group, 0x60, 9 << 8 | 4);
    put_word(group, 0x64, if errors > 0.0 { average } else { NO_ERRORS });
    put_word(group, 0x68, NO_ERRORS);
}

fn fill_module(signal: &Signal, page: &mut [u8]) {
    const TRANSCEIVER_OF_30_M: u32 = 2 << 28 | 30 << 16;
    const MEASURES_RX_POWER: u32 = 8 << 8;

    put_word(page, 0x04, TRANSCEIVER_OF_30_M);
    let serial = format!("CABLE{}", signal.cable);
    page[0x3C..][..serial.len()].copy_from_slice(serial.as_bytes());
    put_word(page, 0x9C, MEASURES_RX_POWER);
    // In microwatts, two lanes to a word.
    put_word(page, 0x50, 1000 << 16 | 1000);
    put_word(
        page,
        0x54,
        1000 << 16 | if signal.is_dim { 20 } else { 1000 },
    );
    put_word(page, 0x88, 3000 << 16 | 100);
}
