//! Counts for each hook, in memory that does not grow with the log.

use std::collections::BTreeMap;

use hookcell_protocol::Decision;
use serde::Serialize;

use crate::audit::record::HookRecord;
use crate::model::{Mode, Source, Status};

/// Durations share a bucket if their leading bits agree. With 6 bits of the fraction, a percentile is within 2%.
const IGNORED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - 6;

#[derive(Default)]
pub struct Summary(BTreeMap<(String, Source), Tally>);

#[derive(Default)]
struct Tally {
    counts: Counts,
    /// Calls in each bucket, and the longest of them.
    durations: BTreeMap<u64, (u64, f64)>,
}

#[derive(Default, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub calls: u64,
    pub blocks: u64,
    /// Blocks in monitor mode, which stopped nothing.
    pub would_block: u64,
    pub asks: u64,
    pub failures: u64,
    pub refusals: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    pub name: &'a str,
    pub source: Source,
    #[serde(flatten)]
    pub counts: Counts,
    pub median_ms: f64,
    pub p95_ms: f64,
    pub max_ms: f64,
}

impl Summary {
    pub fn add(&mut self, hook: &HookRecord) {
        if matches!(hook.status, Status::Skipped | Status::Started) {
            return;
        }
        let Tally { counts, durations } = self.0.entry((hook.name.clone(), hook.source)).or_default();
        let blocks = hook.status == Status::Blocked || hook.decision == Decision::Block;
        counts.calls += 1;
        counts.blocks += u64::from(blocks && hook.mode == Mode::Enforce);
        counts.would_block += u64::from(blocks && hook.mode == Mode::Monitor);
        counts.asks += u64::from(hook.decision == Decision::Ask);
        counts.failures += u64::from(matches!(hook.status, Status::Failed | Status::Timeout));
        counts.refusals += hook.refused.len() as u64;
        let (calls, longest) = durations.entry(hook.duration_ms.max(0.001).to_bits() >> IGNORED_BITS).or_default();
        *calls += 1;
        *longest = longest.max(hook.duration_ms);
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.0.iter().map(|((name, source), tally)| {
            let percentile = |percent: u64| {
                let mut seen = 0;
                let bucket = tally.durations.values().find(|(calls, _)| {
                    seen += calls;
                    seen * 100 >= tally.counts.calls * percent
                });
                bucket.map_or(0.0, |(_, longest)| *longest)
            };
            Row {
                name,
                source: *source,
                counts: tally.counts,
                median_ms: percentile(50),
                p95_ms: percentile(95),
                max_ms: percentile(100),
            }
        })
    }
}
