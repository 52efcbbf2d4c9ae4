//! The conversation with one device: what it supports, what is due, and what it has said.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use super::{
    port::{Occasion, PortRecord},
    port_numbers::PortNumbers,
    task::{PortPart, Task},
};
use crate::{
    mad::{
        Packet,
        vendor::{self, Capabilities, GeneralInfo, PortAddress, PortIndex, VendorQuery},
    },
    model::{Failure, Fan, Gap, GapCause, GapKind, Guid, Hardware, Measurements, PortId, Time},
};

/// How long a device that is silent, stays busy or refuses everything is left alone.
const REST: Duration = Duration::from_hours(1);
/// One silence may be a lost packet, or a host that is booting.
const REST_AFTER_FIRST_SILENCE: Duration = Duration::from_mins(10);

pub(super) struct Device {
    pub guid: Guid,
    pub is_switch: bool,
    /// Boxed, since the map takes room for eleven, and most devices have one.
    pub ports: BTreeMap<u8, Box<PortRecord>>,
    pub last_regular_reading: Option<Duration>,
    due: BTreeSet<Task>,
    info: Option<GeneralInfo>,
    capabilities: Capabilities,
    hardware: Arc<Hardware>,
    port_numbers: PortNumbers,
    /// The registers that it has turned out not to have.
    refused: BTreeMap<u32, GapCause>,
    /// Why each task failed the last time.
    failures: BTreeMap<Task, GapCause>,
    rest: Option<Rest>,
    has_just_timed_out: bool,
}

struct Rest {
    is_after_first_silence: bool,
    until: Duration,
    cause: GapCause,
}

/// What is being asked.
#[derive(Clone, Copy)]
pub(super) struct Question {
    task: Task,
    pub query: VendorQuery,
}

impl Device {
    pub fn new(guid: Guid, is_switch: bool) -> Self {
        Self {
            guid,
            is_switch,
            ports: BTreeMap::new(),
            last_regular_reading: None,
            due: BTreeSet::new(),
            info: None,
            capabilities: Capabilities::default(),
            hardware: Arc::default(),
            port_numbers: PortNumbers::default(),
            refused: BTreeMap::new(),
            failures: BTreeMap::new(),
            rest: None,
            has_just_timed_out: false,
        }
    }

    pub fn is_resting(&self, now: Duration) -> bool {
        self.rest.as_ref().is_some_and(|rest| now < rest.until)
    }

    /// An adapter whose link has come back gets its second chance at once.
    pub fn end_short_rest(&mut self) {
        if let Some(rest) = self
            .rest
            .as_mut()
            .filter(|rest| rest.is_after_first_silence)
        {
            rest.until = Duration::ZERO;
        }
    }

    /// Forgets all but why, and starts afresh after the rest.
    pub fn leave_alone(&mut self, cause: GapCause, now: Duration) {
        let is_after_first_silence =
            self.rest.is_none() && cause == GapCause::from(Failure::TimedOut);
        let length = if is_after_first_silence {
            REST_AFTER_FIRST_SILENCE
        } else {
            REST
        };
        *self = Self {
            rest: Some(Rest {
                is_after_first_silence,
                until: now + length,
                cause,
            }),
            ..Self::new(self.guid, self.is_switch)
        };
    }

    pub fn plan_regular_reading(&mut self) {
        self.due.insert(Task::ChipTemperature);
        // Its uptime tells whether it has restarted, and how long its counters have been counting.
        self.due.insert(Task::GeneralInfo);
        if self.is_switch && !self.hardware.fans.is_empty() {
            self.plan_fans();
        }
        let failed = self
            .failures
            .keys()
            .filter(|task| !matches!(task, Task::OfPort { .. }));
        self.due.extend(failed);
    }

    fn plan_fans(&mut self) {
        let fans = self.hardware.fans.iter();
        self.due
            .extend(fans.map(|fan| Task::FanSpeed { fan: fan.index }));
        self.due.insert(Task::SlowFans);
    }

    pub fn plan_port(&mut self, port: u8, occasion: Occasion) {
        let parts = self.ports.entry(port).or_default().parts_to_read(occasion);
        self.due
            .extend(parts.into_iter().map(|part| Task::OfPort { port, part }));
        let last_down = Task::OfPort {
            port,
            part: PortPart::LinkDown,
        };
        if occasion == Occasion::Regular && self.failures.contains_key(&last_down) {
            self.due.insert(last_down);
        }
        if self.is_switch {
            self.due.insert(Task::PortNumbers);
        } else if occasion == Occasion::Bounce {
            self.due.insert(Task::GeneralInfo);
        }
    }

    pub fn next_question(&mut self) -> Option<Question> {
        while let Some(task) = self.due.pop_first() {
            match self.query_for(task) {
                Ok(Some(query)) => return Some(Question { task, query }),
                Ok(None) => {}
                Err(cause) => self.fail(task, cause),
            }
        }
        None
    }

    /// None if there is nothing to ask. A device need not have fans, a serial or a sensor.
    fn query_for(&self, task: Task) -> Result<Option<VendorQuery>, GapCause> {
        let query = match task {
            Task::GeneralInfo => return Ok(Some(VendorQuery::GeneralInfo)),
            Task::PortCapabilities => VendorQuery::PortCapabilities,
            Task::ManagementCapabilities => VendorQuery::ManagementCapabilities,
            Task::PortNumbers => match self.port_numbers.next(self.ports.keys().copied()) {
                Some(port) => VendorQuery::IbPort(port),
                None => return Ok(None),
            },
            Task::OfPort { port, part } => self.query_about(port, part)?,
            Task::Identity => VendorQuery::Identity,
            Task::ChipTemperature => VendorQuery::ChipTemperature,
            Task::Fans => VendorQuery::Fans,
            Task::FanSpeed { fan } => VendorQuery::FanSpeed { fan },
            Task::SlowFans => VendorQuery::FansOutOfRange,
        };
        if let Some(cause) = self.refused.get(&query.register_id()) {
            return Err(cause.clone());
        }
        let is_offered = self.capabilities.may_have_register(query.register_id());
        match task {
            Task::PortCapabilities | Task::ManagementCapabilities => Ok(Some(query)),
            _ if is_offered => Ok(Some(query)),
            Task::PortNumbers | Task::OfPort { .. } => Err(GapCause::Unsupported),
            _ => Ok(None),
        }
    }

    /// Why something that depends on that task is not known.
    fn cause_of(&self, task: Task) -> GapCause {
        self.failures
            .get(&task)
            .cloned()
            .unwrap_or(GapCause::Unsupported)
    }

    fn query_about(&self, port: u8, part: PortPart) -> Result<VendorQuery, GapCause> {
        let address = match self.port_numbers.of(port) {
            Some(own) => PortAddress::Chip(own),
            None if self.is_switch => {
                PortAddress::InfiniBand(PortIndex::new(port).ok_or(GapCause::Unsupported)?)
            }
            None => PortAddress::Chip(PortIndex::OF_ADAPTER),
        };
        match (part, address) {
            (PortPart::LinkDown, _) => Ok(VendorQuery::LinkDown(address)),
            (PortPart::Lanes, PortAddress::Chip(own)) => Ok(VendorQuery::Lanes(own)),
            (PortPart::Lanes, PortAddress::InfiniBand(_)) => Err(self.cause_of(Task::PortNumbers)),
            (PortPart::Module, _) => Ok(VendorQuery::Module {
                port: address,
                in_microwatts: self.capabilities.has_microwatts(),
            }),
            (PortPart::Signal, _) if self.capabilities.may_have_statistics() => {
                Ok(VendorQuery::Signal(address))
            }
            (PortPart::Signal, _) => Err(GapCause::Unsupported),
        }
    }

    pub fn on_answer(
        &mut self,
        question: Question,
        answer: Result<Packet, Failure>,
        now: Duration,
        time: Time,
    ) {
        let Question { task, query } = question;
        let had_just_timed_out = std::mem::take(&mut self.has_just_timed_out);
        match answer {
            Ok(reply) if query.is_echoed(&reply) => {
                self.failures.remove(&task);
                self.take(question, &reply, now, time);
            }
            // One that muddles its ports' numbers may give one port's values for another's.
            Ok(_) if task == Task::PortNumbers => self.leave_alone(Failure::Malformed.into(), now),
            Ok(_) => self.fail(task, Failure::Malformed.into()),
            // One loss is no silence, in a device that has shown that the key is right.
            Err(Failure::TimedOut) if self.info.is_some() && !had_just_timed_out => {
                self.has_just_timed_out = true;
                self.due.insert(task);
            }
            Err(Failure::Refused(status)) if task != Task::GeneralInfo => {
                self.on_refusal(question, status);
                if self.is_refusing_everything() {
                    self.leave_alone(Failure::Refused(status).into(), now);
                }
            }
            Err(failure) => self.leave_alone(failure.into(), now),
        }
    }

    fn on_refusal(&mut self, question: Question, status: u16) {
        const BAD_PARAMETER: u8 = 0x1C;

        // The upper byte is the class's own, and switches do set it.
        let [_, common_status] = status.to_be_bytes();
        let is_about_the_index = common_status == BAD_PARAMETER;
        if let VendorQuery::IbPort(own) = question.query {
            // A chip's own numbers have holes.
            if is_about_the_index {
                self.port_numbers.on_answer(own, None);
            }
            if is_about_the_index || self.port_numbers.on_refusal() {
                self.due.insert(Task::PortNumbers);
                return;
            }
        }
        if question.task == Task::ManagementCapabilities {
            self.plan_hardware();
        }
        let cause = GapCause::from(Failure::Refused(status));
        if !is_about_the_index {
            self.refused
                .insert(question.query.register_id(), cause.clone());
        }
        self.fail(question.task, cause);
    }

    fn plan_hardware(&mut self) {
        self.due.insert(Task::ChipTemperature);
        if self.is_switch {
            self.due.extend([Task::Identity, Task::Fans]);
        }
    }

    fn is_refusing_everything(&self) -> bool {
        let has_no_port = self
            .ports
            .values()
            .all(|port| port.phy.is_none() && port.module.is_none());
        let has_refused = |query: VendorQuery| self.refused.contains_key(&query.register_id());
        has_no_port && has_refused(VendorQuery::ChipTemperature)
    }

    fn fail(&mut self, task: Task, cause: GapCause) {
        let hardware = Arc::make_mut(&mut self.hardware);
        match task {
            Task::OfPort { port, part } => {
                if let Some(record) = self.ports.get_mut(&port) {
                    record.forget(part);
                }
            }
            Task::ChipTemperature => hardware.temperature_c = None,
            Task::FanSpeed { fan } => set_rpm(hardware, fan, None),
            Task::SlowFans => hardware.fans.iter_mut().for_each(|fan| fan.ok = None),
            _ => {}
        }
        self.failures.insert(task, cause);
    }

    fn take(&mut self, question: Question, reply: &Packet, now: Duration, time: Time) {
        let hardware = Arc::make_mut(&mut self.hardware);
        match question.task {
            Task::GeneralInfo => self.take_general_info(GeneralInfo::decode(reply), now),
            Task::PortCapabilities => self.capabilities.add_port_capabilities(reply),
            Task::ManagementCapabilities => {
                self.capabilities.add_management_capabilities(reply);
                self.plan_hardware();
            }
            Task::PortNumbers => {
                if let VendorQuery::IbPort(own) = question.query {
                    self.port_numbers
                        .on_answer(own, vendor::decode_ib_port(reply));
                }
                self.due.insert(Task::PortNumbers);
            }
            Task::OfPort { port, part } => {
                if let Some(record) = self.ports.get_mut(&port) {
                    record.take(part, reply, self.capabilities, time);
                }
            }
            Task::Identity => vendor::decode_identity(reply, hardware),
            Task::ChipTemperature => vendor::decode_chip_temperature(reply, hardware),
            Task::Fans => {
                let fans = vendor::decode_fans(reply).into_iter();
                hardware.fans = fans
                    .map(|index| Fan {
                        index,
                        rpm: None,
                        ok: None,
                    })
                    .collect();
                self.plan_fans();
            }
            Task::FanSpeed { fan } => set_rpm(hardware, fan, Some(vendor::decode_fan_rpm(reply))),
            Task::SlowFans => {
                let slow = vendor::decode_slow_fans(reply);
                for fan in &mut hardware.fans {
                    fan.ok = Some(!slow.contains(&fan.index));
                }
            }
        }
    }

    fn take_general_info(&mut self, info: GeneralInfo, now: Duration) {
        let has_restarted = self.info.as_ref().is_none_or(|old| {
            old.firmware != info.firmware || old.uptime_seconds > info.uptime_seconds
        });
        self.rest = None;
        if !info.has_registers {
            self.leave_alone(GapCause::Unsupported, now);
        } else if has_restarted {
            self.port_numbers = PortNumbers::default();
            self.capabilities = Capabilities::default();
            self.refused.clear();
            self.due
                .extend([Task::PortCapabilities, Task::ManagementCapabilities]);
            self.due.extend(self.is_switch.then_some(Task::PortNumbers));
        }
        let hardware = Arc::make_mut(&mut self.hardware);
        hardware.firmware.clone_from(&info.firmware);
        hardware.psid.clone_from(&info.psid);
        hardware.uptime_seconds = Some(info.uptime_seconds);
        self.info = info.has_registers.then_some(info);
    }

    pub fn report(&self, measurements: &mut Measurements) {
        let guid = self.guid;
        if *self.hardware != Hardware::default() {
            measurements.nodes.entry(guid).or_default().hardware = Some(self.hardware.clone());
        }
        for (&port, record) in &self.ports {
            if record.phy.is_some() || record.module.is_some() {
                let measured = measurements.ports.entry(PortId { guid, port }).or_default();
                measured.phy.clone_from(&record.phy);
                measured.module.clone_from(&record.module);
            }
        }

        let mut add_gap = |port: u8, cause: &GapCause| {
            let gap = Gap::at(PortId { guid, port }, GapKind::Phy, cause.clone());
            measurements.phy_gaps.push(gap);
        };
        if let Some(rest) = &self.rest {
            add_gap(0, &rest.cause);
        }
        for (task, cause) in &self.failures {
            let is_of_whole_device = *cause == GapCause::Unsupported
                || self.refused.values().any(|other| other == cause);
            match task {
                Task::OfPort { port, .. } if !self.ports.contains_key(port) => {}
                Task::OfPort { port, .. } if !is_of_whole_device => add_gap(*port, cause),
                _ => add_gap(0, cause),
            }
        }
    }
}

fn set_rpm(hardware: &mut Hardware, index: u8, rpm: Option<u16>) {
    if let Some(fan) = hardware.fans.iter_mut().find(|fan| fan.index == index) {
        fan.rpm = rpm;
    }
}
