//! Entering a sample into its port's account, which gives totals that never fall and never count
//! twice, and the rates since the last sample. There is no clock and no I/O here.

use std::time::Duration;

use crate::model::{
    Account, Counter, CounterGroup, CounterSet, Counts, Form, PortRef, Rate, Rates, Rise, Sample,
};

/// What an account adds to a sample.
pub(super) struct Entry {
    /// Of the counters that the sample has.
    pub totals: Counts,
    pub rates: Option<Rates>,
    /// Whether the account has anything new to store, besides the time.
    pub has_changed: bool,
}

/// A pause longer than `longest_pause` is an outage, and gives counts but no rates.
pub(super) fn enter(
    account: &mut Account,
    end: PortRef,
    sample: &Sample,
    longest_pause: Duration,
) -> Entry {
    // Counted after a later one, a sample would look like a clear.
    let is_late = account.uptime.is_some_and(|uptime| sample.uptime < uptime);
    let mut rates = None;
    let mut has_changed = false;
    if !is_late {
        rates = rates_since_last(account, end, sample, longest_pause);
        has_changed = count_in(account, sample);
    }
    Entry {
        totals: account.totals(sample.present()),
        rates,
        has_changed,
    }
}

/// Ends a reset. `counters` are those that were then seen lower. Without this, one that overtook
/// its old value before the next sample would hide the clear.
pub(super) fn note_cleared(account: &mut Account, counters: CounterSet) {
    account.resetting = CounterSet::empty();
    let narrow = &mut account.forms[Form::Narrow];
    for counter in counters {
        if let Some(total) = narrow.totals().get(counter) {
            narrow.set(counter, 0, total);
        }
    }
}

/// Adds each counter's rise to its totals. Returns whether anything but the time has changed.
fn count_in(account: &mut Account, sample: &Sample) -> bool {
    let mut forms = account.forms.clone();
    for (form, counted) in &mut forms {
        let values = sample.in_form(form);
        for (counter, value) in values.iter() {
            // A form that is new may overlap the total by any amount, so only the larger is sure.
            let own_total = account.total_by(form, counter, sample).unwrap_or(value);
            // One that has missed counts catches up with the total as it was before this sample,
            // all of which it has had time to show. Its next rise is then news again. But a wide
            // counter at 0 may be dead, and wake up with all that it never showed.
            let may_be_dead = form == Form::Wide && value == 0;
            let earlier_total = account.total(counter).filter(|_| !may_be_dead);
            let total = own_total.max(earlier_total.unwrap_or(0));
            counted.set(counter, value, total);
        }
        counted.current = values.present();
    }
    let resetting = account.resetting - sample.in_form(Form::Narrow).present();
    let has_changed = forms != account.forms || resetting != account.resetting;
    *account = Account {
        forms,
        resetting,
        time: sample.time,
        uptime: Some(sample.uptime),
    };
    has_changed
}

/// The rates that each come from one counter.
const SIMPLE_RATES: [(Rate, Counter); 5] = [
    (Rate::TransmitBytes, Counter::XmitData),
    (Rate::ReceiveBytes, Counter::RcvData),
    (Rate::TransmitPackets, Counter::XmitPkts),
    (Rate::ReceivePackets, Counter::RcvPkts),
    (Rate::WaitTicks, Counter::XmitWait),
];

fn rates_since_last(
    account: &Account,
    end: PortRef,
    sample: &Sample,
    longest_pause: Duration,
) -> Option<Rates> {
    if !account.has_been_read() {
        return None;
    }
    let Some(seconds) = account.seconds_until(sample) else {
        // This host has restarted. The wall clock is good enough to date a count, but not for a
        // rate.
        let pause = sample.time.duration_since(account.time).ok()?;
        return (!pause.is_zero()).then(|| counts_over(pause.as_secs_f64(), account, sample));
    };
    let mut rates = counts_over(seconds, account, sample);
    if seconds > longest_pause.as_secs_f64() {
        return Some(rates);
    }
    for (rate, counter) in SIMPLE_RATES {
        if let Some(rise) = rise_since_last(account, counter, sample)
            && !rise.is_stuck
        {
            let amount = rise.amount as f64 * f64::from(counter.scale());
            rates.set(rate, amount / seconds, rise.is_lower_bound);
        }
    }
    add_error_rate(&mut rates, account, sample);
    if let Some(bps) = end.port.data_rate_bps() {
        add_stalled(&mut rates, end);
        add_utilization(&mut rates, bps as f64);
    }
    Some(rates)
}

/// What was counted in that time, with no rate yet.
fn counts_over(seconds: f64, account: &Account, sample: &Sample) -> Rates {
    let mut rates = Rates::over(seconds);
    rates.was_cleared = account.has_fallen(Counter::RcvPkts, sample);
    for counter in CounterGroup::Errors.counters() {
        if let Some(rise) = account.rise(counter, sample)
            && rise.amount > 0
        {
            rates
                .rises
                .get_or_insert_default()
                .set(counter, Some(rise.amount));
        }
    }
    rates
}

/// `None` if the last sample lacked the counter, since its rise would then cover a longer time.
fn rise_since_last(account: &Account, counter: Counter, sample: &Sample) -> Option<Rise> {
    let believed = &account.forms[sample.believed_form(counter)];
    if !believed.current.contains(counter) {
        return None;
    }
    account.rise(counter, sample)
}

fn add_error_rate(rates: &mut Rates, account: &Account, sample: &Sample) {
    let mut count = 0.0;
    let mut is_any_compared = false;
    let mut is_any_stuck = false;
    let mut is_lower_bound = false;
    for counter in CounterGroup::Errors.counters() {
        let Some(rise) = rise_since_last(account, counter, sample) else {
            continue;
        };
        is_any_compared = true;
        is_any_stuck |= rise.is_stuck;
        is_lower_bound |= rise.is_lower_bound;
        count += rise.amount as f64;
    }
    // A rate of zero would claim too much while a counter cannot rise.
    let is_blind = count == 0.0 && is_any_stuck;
    if is_any_compared && !is_blind {
        rates.set(Rate::Errors, count / rates.seconds, is_lower_bound);
    }
}

fn add_stalled(rates: &mut Rates, end: PortRef) {
    if let Some(ticks) = rates.get(Rate::WaitTicks)
        && let Some(seconds_per_tick) = end.node.seconds_per_wait_tick(end.port)
    {
        let share = ticks * seconds_per_tick;
        let is_lower_bound = rates.is_lower_bound(Rate::WaitTicks);
        rates.set(Rate::Stalled, share.min(1.0), is_lower_bound);
    }
}

fn add_utilization(rates: &mut Rates, link_bps: f64) {
    const DIRECTIONS: [Rate; 2] = [Rate::TransmitBytes, Rate::ReceiveBytes];
    let known = DIRECTIONS.into_iter().filter_map(|rate| rates.get(rate));
    let Some(busier) = known.reduce(f64::max) else {
        return;
    };
    let may_be_higher = |rate| rates.get(rate).is_none() || rates.is_lower_bound(rate);
    let is_lower_bound = DIRECTIONS.into_iter().any(may_be_higher);
    rates.set(Rate::Utilization, busier * 8.0 / link_bps, is_lower_bound);
}
