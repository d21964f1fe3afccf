//! Times bullet integration alone, against the cost of just reading and writing the same memory.

use std::hint::black_box;

use anyhow::{Result, ensure};
use glam::Vec3;
use tickshot_sim::ammo::AmmoId;
use tickshot_sim::ballistics::{Flight, Integrator, Motion};
use tickshot_sim::random::Random;
use tickshot_sim::simd::Simd;
use tickshot_sim::time::TICK_S;

use super::workload;
use crate::Options;
use crate::table::{Table, time, verdict};
use crate::timing::{BestTimes, time_interleaved};

const TARGET: f64 = 6.0;
const STEPS: usize = 16;

pub fn run(options: &Options) -> Result<Table> {
    let headings = ["Bullets", "Instructions", "Ours", "One read and write", "Times that floor", "Target"];
    let mut table = Table::new("Integration alone, for one step of one bullet", &headings);
    let content = &workload::builtin()?.content;
    let integrator = Integrator::new(&content.ammo, &content.air);
    let mut random = Random::new(1);
    let flies_long_enough = |&ammo: &AmmoId| content.cartridge(ammo).max_flight_s > STEPS as f32 * TICK_S;
    let cartridges: Vec<_> = (0..content.ammo.len() as u8).map(AmmoId).filter(flies_long_enough).collect();
    let mut bullet = |_| {
        let ammo = cartridges[random.below(cartridges.len())];
        let direction = Vec3::from([(); 3].map(|()| random.range(-1.0, 1.0))).normalize();
        (ammo, Vec3::ZERO, direction * content.cartridge(ammo).muzzle_mps * random.range(0.3, 1.0))
    };
    let count = options.size(100_000, 256);
    let bullets: Vec<[_; 8]> = (0..count / 8).map(|_| std::array::from_fn(&mut bullet)).collect();
    let start: Vec<Motion> = bullets.iter().copied().map(Motion::new).collect();

    for simd in Simd::available().into_iter().filter(|&simd| simd != Simd::SCALAR) {
        let mut flown = start.clone();
        let mut streamed = start.clone();
        let fly = |timer: &mut BestTimes| {
            flown.copy_from_slice(&start);
            for _ in 0..STEPS {
                timer.time(|| integrator.fly_all(simd, &mut flown, content.air.wind_mps, TICK_S));
            }
        };
        let stream = |timer: &mut BestTimes| {
            let values = bytemuck::cast_slice_mut::<_, f32>(&mut streamed);
            let change = black_box(0.5);
            for _ in 0..STEPS {
                timer.time(|| {
                    for value in black_box(&mut *values) {
                        *value += change;
                    }
                });
            }
        };
        let total_ns = time_interleaved(options.size(20, 1), &mut [Box::new(fly), Box::new(stream)]);
        let ends = flown.iter().flat_map(Motion::positions);
        for (&(ammo, from, velocity_mps), end) in bullets.iter().flatten().zip(ends).take(256) {
            let single =
                Flight::new(content.cartridge(ammo), &content.air, from, velocity_mps).nth(STEPS - 1);
            ensure!(
                single.is_some_and(|single| single.position == end),
                "a bullet ends at a different point in a batch than on its own"
            );
        }
        let [ours_ns, floor_ns] = [0, 1].map(|candidate| total_ns[candidate] / (count * STEPS) as f64);
        let ratio = ours_ns / floor_ns;
        let target =
            (simd == Simd::detect()).then(|| verdict(format_args!("at most {TARGET}"), ratio <= TARGET));
        let count = count.to_string();
        let ratio = format!("{ratio:.2}");
        table.row([
            count,
            simd.name().into(),
            time(ours_ns),
            time(floor_ns),
            ratio,
            target.unwrap_or_default(),
        ]);
    }
    table.note("Checked: bullets end on the same bits as a lone `Flight`.");
    Ok(table)
}
