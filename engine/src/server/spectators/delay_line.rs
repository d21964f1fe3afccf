//! A queue of records, each of which can be taken only after a delay.
//!
//! The memory for a full server is reserved at the start, but it is handed out in blocks, and a freed block is reused
//! first. A small match therefore touches only the pages that it needs, whereas a plain ring would touch them all.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

const BLOCK_BYTES: usize = 4 << 10;
/// Each record starts with the time at which it is due, its length and its kind.
const HEADER_BYTES: usize = 8 + 4 + 1;

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RecordKind {
    /// The changes since the previous snapshot.
    Snapshot,
    /// An encoded message that every spectator must get.
    Message,
    /// An encoded message that a spectator who has fallen behind can do without.
    OptionalMessage,
}

impl RecordKind {
    const ALL: [Self; 3] = [Self::Snapshot, Self::Message, Self::OptionalMessage];
}

pub(super) struct DelayLine {
    delay: Duration,
    /// The blocks that have been used so far. It grows only within its first capacity.
    memory: Vec<u8>,
    /// The offsets of the blocks that hold the queue, oldest first.
    blocks: VecDeque<usize>,
    free_blocks: Vec<usize>,
    /// The queued bytes, counted from the start of the oldest block.
    queued: Range<usize>,
    capacity_bytes: usize,
}

impl DelayLine {
    pub fn new(delay: Duration, capacity_bytes: usize) -> Self {
        // The oldest block may be partly empty.
        let max_blocks = capacity_bytes.div_ceil(BLOCK_BYTES) + 1;
        Self {
            delay,
            memory: Vec::with_capacity(max_blocks * BLOCK_BYTES),
            blocks: VecDeque::with_capacity(max_blocks),
            free_blocks: Vec::with_capacity(max_blocks),
            queued: 0..0,
            capacity_bytes,
        }
    }

    /// The space that a record of this length takes.
    pub const fn size_of(record_bytes: usize) -> usize {
        HEADER_BYTES + record_bytes
    }

    pub fn is_empty(&self) -> bool {
        self.queued.is_empty()
    }

    pub fn has_room_for(&self, record_bytes: usize) -> bool {
        self.queued.len() + Self::size_of(record_bytes) <= self.capacity_bytes
    }

    /// Queues a record that is made at `now`. Returns false if there is no room.
    pub fn push(&mut self, kind: RecordKind, record: &[u8], now: Duration) -> bool {
        if !self.has_room_for(record.len()) {
            return false;
        }
        let mut header = [0; HEADER_BYTES];
        header[..8].copy_from_slice(&((now + self.delay).as_nanos() as u64).to_le_bytes());
        header[8..12].copy_from_slice(&(record.len() as u32).to_le_bytes());
        header[12] = kind as u8;
        self.append(&header);
        self.append(record);
        true
    }

    /// Takes the oldest record, if it is due at `now`. `buffer` must have room for it.
    pub fn pop<'a>(&mut self, now: Duration, buffer: &'a mut [u8]) -> Option<(RecordKind, &'a [u8])> {
        if self.is_empty() {
            return None;
        }
        let mut header = [0; HEADER_BYTES];
        self.copy_out(self.queued.start, &mut header);
        let [due_ns @ .., length_0, length_1, length_2, length_3, kind] = header;
        if now < Duration::from_nanos(u64::from_le_bytes(due_ns)) {
            return None;
        }
        let record = &mut buffer[..u32::from_le_bytes([length_0, length_1, length_2, length_3]) as usize];
        self.copy_out(self.queued.start + HEADER_BYTES, record);
        self.queued.start += Self::size_of(record.len());
        while self.queued.start >= BLOCK_BYTES {
            self.free_blocks.extend(self.blocks.pop_front());
            self.queued = self.queued.start - BLOCK_BYTES..self.queued.end - BLOCK_BYTES;
        }
        Some((RecordKind::ALL[usize::from(kind)], record))
    }

    fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.queued.end == self.blocks.len() * BLOCK_BYTES {
                let block = self.free_blocks.pop().unwrap_or(self.memory.len());
                self.memory.resize(self.memory.len().max(block + BLOCK_BYTES), 0);
                self.blocks.push_back(block);
            }
            let span = self.span_at(self.queued.end, bytes.len());
            let (first, rest) = bytes.split_at(span.len());
            self.memory[span].copy_from_slice(first);
            self.queued.end += first.len();
            bytes = rest;
        }
    }

    fn copy_out(&self, start: usize, out: &mut [u8]) {
        let mut copied = 0;
        while copied < out.len() {
            let source = &self.memory[self.span_at(start + copied, out.len() - copied)];
            out[copied..][..source.len()].copy_from_slice(source);
            copied += source.len();
        }
    }

    /// The memory of up to `max_bytes` of the queue from `position` on, as far as they are in one block.
    fn span_at(&self, position: usize, max_bytes: usize) -> Range<usize> {
        let offset = position % BLOCK_BYTES;
        let start = self.blocks[position / BLOCK_BYTES] + offset;
        start..start + max_bytes.min(BLOCK_BYTES - offset)
    }
}

#[cfg(test)]
mod tests {
    use tickshot_sim::random::Random;

    use super::*;

    const DELAY: Duration = Duration::from_millis(50);

    #[test]
    fn records_come_out_whole_in_order_and_exactly_when_due_even_when_the_line_fills() {
        let random = &mut Random::new(1);
        let mut line = DelayLine::new(DELAY, 60_000);
        let reserved_bytes = line.memory.capacity();
        let mut expected = VecDeque::new();
        let mut refused = 0;
        for now in (0..2_000).map(Duration::from_millis) {
            let max_bytes = if random.chance(0.2) { 10_000 } else { 40 };
            let record: Vec<u8> = (0..random.below(max_bytes)).map(|_| random.bits() as u8).collect();
            let kind = RecordKind::ALL[random.below(3)];
            if line.push(kind, &record, now) {
                expected.push_back((now + DELAY, kind, record));
            } else {
                refused += 1;
            }
            let due =
                if expected.front().is_some_and(|&(at, ..)| at == now) { expected.pop_front() } else { None };
            let popped = line.pop(now, &mut [0; 10_000]).map(|(kind, record)| (now, kind, record.to_vec()));
            assert_eq!(popped, due);
        }
        assert!((10..400).contains(&refused), "{refused}");
        assert_eq!(line.memory.capacity(), reserved_bytes);
    }

    #[test]
    fn a_light_load_touches_little_of_a_large_line() {
        let mut line = DelayLine::new(DELAY, 1 << 20);
        for now in (0..20_000).map(Duration::from_millis) {
            assert!(line.push(RecordKind::Snapshot, &[7; 100], now));
            line.pop(now, &mut [0; 100]);
        }
        // 51 records of 113 bytes span at most three blocks.
        assert!(line.memory.len() <= 3 * BLOCK_BYTES, "{}", line.memory.len());
    }
}
