//! Bit packing: the documented codes, extreme values and malformed input.

use tickshot_net::bits::{BitReader, BitWriter, Malformed, Overflow};

/// The length of the exponential Golomb code of `value`.
fn golomb_bits(value: u32, order: u32) -> u32 {
    2 * (u64::from(value) + (1 << order.min(31))).ilog2() - order.min(31) + 1
}

/// Returns the bits that `write` produces, in the order in which they are sent.
fn bit_string(write: impl Fn(&mut BitWriter)) -> String {
    let mut buffer = [0xff; 32];
    let mut writer = BitWriter::new(&mut buffer);
    write(&mut writer);
    let count = writer.bits_written();
    (0..count).map(|bit| char::from(b'0' + (buffer[bit / 8] >> (bit % 8) & 1))).collect()
}

#[test]
fn codes_match_the_documented_bit_patterns() {
    assert_eq!(bit_string(|w| w.bits(0b1101, 3)), "101");
    for (value, code) in [(0, "1"), (1, "010"), (2, "011"), (3, "00100"), (4, "00110"), (7, "0001000")] {
        assert_eq!(bit_string(|w| w.golomb(value, 0)), code);
    }
    assert_eq!(bit_string(|w| w.golomb(1, 2)), "110");
    assert_eq!(bit_string(|w| w.golomb(4, 2)), "01000");
    assert_eq!(bit_string(|w| w.signed(-1, 0)), "010");
    assert_eq!(bit_string(|w| w.signed(1, 0)), "011");
}

#[test]
fn extreme_values_survive_at_every_order_and_offset_in_a_buffer_that_just_fits() {
    for order in 0..32 {
        for offset in 0..8 {
            for value in (0..32).flat_map(|bit| [1 << bit, u32::MAX >> bit, u32::MAX << bit]) {
                let write = |buffer: &mut [u8]| {
                    let mut writer = BitWriter::new(buffer);
                    writer.bits(u32::MAX, offset);
                    writer.golomb(value, order);
                    assert_eq!(writer.bits_written() as u32, offset + golomb_bits(value, order));
                    writer.signed(value as i32, order);
                    writer.u64(u64::from(value) << 17);
                    writer.bytes(b"end");
                    writer.bool(true);
                    writer.finish()
                };
                let mut buffer = [0xaa; 40];
                let length = write(&mut buffer).unwrap();
                assert_eq!(write(&mut buffer[..length - 1]), Err(Overflow));
                buffer.fill(0x55);
                assert_eq!(write(&mut buffer[..length]), Ok(length));

                let mut reader = BitReader::new(&buffer[..length]);
                assert_eq!(reader.bits(offset), (1 << offset) - 1);
                assert_eq!(reader.golomb(order), value);
                assert_eq!(reader.signed(order), value as i32);
                assert_eq!(reader.u64(), u64::from(value) << 17);
                assert_eq!(reader.bytes(3), b"end");
                assert!(reader.bool());
                assert_eq!(reader.finish(), Ok(()));
            }
        }
    }
}

#[test]
fn spliced_bits_equal_bits_written_in_place() {
    let body = |writer: &mut BitWriter| {
        for value in 0..9 {
            writer.golomb(value * 37, 1);
        }
    };
    let mut shared = [0; 32];
    let mut writer = BitWriter::new(&mut shared);
    writer.bits(0x5A5, 13);
    body(&mut writer);
    writer.bits(0xFF, 8);
    let end = writer.bits_written();
    assert_eq!(
        bit_string(|w| {
            w.bits(5, 3);
            w.splice(&shared, 13..end - 8);
        }),
        format!("101{}", bit_string(body))
    );
}

#[test]
fn reading_past_the_end_or_an_impossible_code_fails_permanently() {
    let reads: [fn(&mut BitReader); 4] = [
        |r| {
            for _ in 0..13 {
                r.u64();
            }
        },
        |r| _ = r.golomb(0),
        |r| _ = r.bytes(101),
        |r| _ = r.bytes(usize::MAX),
    ];
    for read in reads {
        let mut reader = BitReader::new(&[0; 100]);
        read(&mut reader);
        reader.align();
        assert_eq!((reader.bits(8), reader.rest()), (0, &[][..]));
        assert_eq!(reader.finish(), Err(Malformed));
    }
    // 32 zeros, a one and 32 ones encode a value that does not fit in 32 bits.
    let mut reader = BitReader::new(&[0, 0, 0, 0, 255, 255, 255, 255, 255]);
    reader.golomb(0);
    assert_eq!(reader.finish(), Err(Malformed));
}
