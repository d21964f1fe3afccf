//! Bit packing. Each byte is filled from its lowest bit, and a value's lowest bit is written first.
//!
//! No call fails or panics. Writing or reading past the end of the buffer is remembered, and
//! `finish` reports it. A reader returns zeros past the end, so a loop whose length comes from the
//! data needs a limit of its own.

use std::ops::Range;

/// The written data does not fit in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the data does not fit its buffer")]
pub struct Overflow;

/// The data is truncated, or contains a code that no writer produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the data is cut short or malformed")]
pub struct Malformed;

/// Maps 0, -1, 1, -2, 2 to 0, 1, 2, 3, 4, so that small magnitudes get short codes.
#[inline]
pub fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

#[inline]
fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

/// Packs values into a byte buffer. Bytes past the finished length may be overwritten.
#[derive(Debug)]
pub struct BitWriter<'a> {
    buffer: &'a mut [u8],
    /// The number of whole bytes written. A value past the end of the buffer records an overflow.
    position: usize,
    /// The bits of the byte at `position`. There are fewer than 8 between calls.
    pending: u64,
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    /// Starts at the beginning of `buffer`, which need not be zeroed.
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, position: 0, pending: 0, pending_bits: 0 }
    }

    /// Appends up to 56 bits. It always stores all eight bytes, so that no branch depends on the
    /// data.
    #[inline]
    fn put(&mut self, value: u64, count: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        match self.buffer.get_mut(self.position..self.position + 8) {
            Some(word) => word.copy_from_slice(&self.pending.to_le_bytes()),
            None => store_tail(self.buffer, self.position, self.pending),
        }
        self.position += (self.pending_bits / 8) as usize;
        self.pending >>= self.pending_bits & !7;
        self.pending_bits &= 7;
    }

    /// Writes the low `count` bits of `value`. A count over 32 is taken as 32.
    #[inline]
    pub fn bits(&mut self, value: u32, count: u32) {
        let count = count.min(32);
        self.put(low_bits(value.into(), count), count);
    }

    /// Writes one bit.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.put(value.into(), 1);
    }

    /// Writes 64 bits.
    #[inline]
    pub fn u64(&mut self, value: u64) {
        self.bits(value as u32, 32);
        self.bits((value >> 32) as u32, 32);
    }

    /// Writes an Exp-Golomb code. A value under `2^order` takes `order + 1` bits, and each doubling
    /// adds two bits. An order over 31 is taken as 31.
    #[inline]
    pub fn golomb(&mut self, value: u32, order: u32) {
        let order = order.min(31);
        let shifted = u64::from(value) + (1 << order);
        let width = shifted.ilog2();
        let zeros = width - order;
        let tail = low_bits(shifted, width) << 1 | 1;
        if zeros + width < 56 {
            self.put(tail << zeros, zeros + width + 1);
        } else {
            self.put(0, zeros);
            self.put(tail, width + 1);
        }
    }

    /// Writes the Exp-Golomb code of the [`zigzag`] of `value`.
    #[inline]
    pub fn signed(&mut self, value: i32, order: u32) {
        self.golomb(zigzag(value), order);
    }

    /// Pads with zeros to the next whole byte.
    #[inline]
    pub fn align(&mut self) {
        self.put(0, self.pending_bits.wrapping_neg() & 7);
    }

    /// Aligns, then writes `bytes` without their length.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.align();
        if let Some(target) = self.buffer.get_mut(self.position..self.position + bytes.len()) {
            target.copy_from_slice(bytes);
        }
        self.position += bytes.len();
    }

    /// Appends a range of the bits of `source`, which another writer produced, without aligning. The range is cut
    /// short at the end of `source`.
    #[inline]
    pub fn splice(&mut self, source: &[u8], bits: Range<usize>) {
        let mut reader = BitReader { buffer: source, position_bits: bits.start };
        let mut left = bits.len().min(reader.bits_left());
        while left > 0 {
            let step = left.min(56) as u32;
            self.put(reader.take(step), step);
            left -= step as usize;
        }
    }

    /// The number of bits written so far, including any that did not fit.
    #[inline]
    pub fn bits_written(&self) -> usize {
        self.position * 8 + self.pending_bits as usize
    }

    /// The number of bits that still fit.
    #[inline]
    pub fn bits_left(&self) -> usize {
        (self.buffer.len() * 8).saturating_sub(self.bits_written())
    }

    /// Returns the written length in bytes. The last byte is padded with zeros.
    #[inline]
    pub fn finish(self) -> Result<usize, Overflow> {
        let length = self.bits_written().div_ceil(8);
        if length <= self.buffer.len() { Ok(length) } else { Err(Overflow) }
    }
}

#[cold]
fn store_tail(buffer: &mut [u8], position: usize, word: u64) {
    for (slot, byte) in buffer.iter_mut().skip(position).zip(word.to_le_bytes()) {
        *slot = byte;
    }
}

#[cold]
fn load_tail(buffer: &[u8], position: usize) -> u64 {
    buffer.iter().skip(position).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Unpacks what a [`BitWriter`] packed.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    buffer: &'a [u8],
    /// The read position. A value past the end of the buffer records a failure.
    position_bits: usize,
}

impl<'a> BitReader<'a> {
    /// Starts at the beginning of `buffer`.
    #[inline]
    pub fn new(buffer: &'a [u8]) -> Self {
        Self { buffer, position_bits: 0 }
    }

    /// Returns at least the next 57 bits without consuming them.
    #[inline]
    fn peek(&self) -> u64 {
        let position = self.position_bits / 8;
        let word = match self.buffer.get(position..).and_then(<[u8]>::first_chunk) {
            Some(word) => u64::from_le_bytes(*word),
            None => load_tail(self.buffer, position),
        };
        word >> (self.position_bits & 7)
    }

    #[inline]
    fn take(&mut self, count: u32) -> u64 {
        let value = low_bits(self.peek(), count);
        self.position_bits += count as usize;
        value
    }

    /// Reads `count` bits. A count over 32 is taken as 32.
    #[inline]
    pub fn bits(&mut self, count: u32) -> u32 {
        self.take(count.min(32)) as u32
    }

    /// Reads one bit.
    #[inline]
    pub fn bool(&mut self) -> bool {
        self.take(1) != 0
    }

    /// Reads 64 bits.
    #[inline]
    pub fn u64(&mut self) -> u64 {
        self.take(32) | self.take(32) << 32
    }

    /// Reads an Exp-Golomb code of this order.
    #[inline]
    pub fn golomb(&mut self, order: u32) -> u32 {
        let order = order.min(31);
        let zeros = self.peek().trailing_zeros();
        let width = zeros + order;
        if width <= 32 {
            self.position_bits += zeros as usize + 1;
            if let Ok(value) = u32::try_from((1 << width | self.take(width)) - (1 << order)) {
                return value;
            }
        }
        self.fail();
        0
    }

    /// Reads what [`BitWriter::signed`] wrote.
    #[inline]
    pub fn signed(&mut self, order: u32) -> i32 {
        let code = self.golomb(order);
        (code >> 1) as i32 ^ -((code & 1) as i32)
    }

    /// Skips to the next whole byte.
    #[inline]
    pub fn align(&mut self) {
        self.position_bits = self.position_bits.next_multiple_of(8);
    }

    /// Aligns, then reads `length` bytes. If fewer remain, the reader fails and the slice is empty.
    #[inline]
    pub fn bytes(&mut self, length: usize) -> &'a [u8] {
        self.align();
        let Some(bytes) = self.buffer.get(self.position_bits / 8..).and_then(|rest| rest.get(..length))
        else {
            self.fail();
            return &[];
        };
        self.position_bits += length * 8;
        bytes
    }

    /// Aligns, then reads every byte that is left.
    #[inline]
    pub fn rest(&mut self) -> &'a [u8] {
        self.bytes(self.bits_left() / 8)
    }

    /// Marks the data as malformed. Callers use this when a value is out of range.
    #[inline]
    pub fn fail(&mut self) {
        self.position_bits = self.buffer.len() * 8 + 1;
    }

    /// Whether [`finish`](Self::finish) will return an error.
    #[inline]
    pub fn failed(&self) -> bool {
        self.position_bits > self.buffer.len() * 8
    }

    /// The number of unread bits, including padding.
    #[inline]
    pub fn bits_left(&self) -> usize {
        (self.buffer.len() * 8).saturating_sub(self.position_bits)
    }

    /// Returns an error if any read failed. Unread data is not an error.
    #[inline]
    pub fn finish(self) -> Result<(), Malformed> {
        if self.failed() { Err(Malformed) } else { Ok(()) }
    }
}
