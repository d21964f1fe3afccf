//! Records shots on a shooting range in virtual time, and reads the page that the program makes of them.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use glam::Vec3;
use serde_json::Value;
use tempfile::TempDir;
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Client, ClientSettings, Intent};
use tickshot::recording::{Recorder, pack_chunks, unpack_chunks};
use tickshot::settings::{Mode, VisibilityMode};
use tickshot::simulated::{Conditions, Machine, Simulation, SimulationSettings};
use tickshot::{Aim, Content, PlayerId, Spawn};
use tickshot_sim::ballistics::Flight;
use tickshot_sim::map::{Mesh, Surface};
use tickshot_sim::rig::Rig;
use tickshot_sim::weapon::Weapon;

use crate::program::{Run, tickshot};

pub const STEEL: Surface = Surface(0);
pub const BRICK: Surface = Surface(1);
pub const WOOD: Surface = Surface(2);
pub const SURFACES: [&str; 3] = ["steel", "brick", "wood"];

pub const RANGE_M: f32 = 30.0;
pub const RUN_MPS: f32 = 5.0;
/// The height of the centre of the mannequin's head.
pub const HEAD_M: f32 = 1.68;
pub const HEAD_RADIUS_M: f32 = 0.12;
const SHOT_EVERY_S: f32 = 0.125;

/// Ann stands on a steel floor, with a weapon that has no spread or recoil. Bob is a mannequin down range, who takes
/// no damage.
pub struct ShootingRange {
    pub mesh: Mesh,
    pub content: Content,
    pub simulation_settings: SimulationSettings,
    pub names: [&'static str; 2],
    pub rtt_ms: u64,
    pub bob_runs: bool,
    /// Whether Bob fires too, from Ann's second shot on.
    pub bob_fires: bool,
    /// Whether Bob is on Ann's team. A bystander then joins before him, to form the other team.
    pub bob_is_ally: bool,
}

impl ShootingRange {
    pub fn new() -> Self {
        let (mut content, _) = Config::default().content_for(&SURFACES).unwrap();
        content.rig = Rig::mannequin();
        content.movement.standing.speed_mps = RUN_MPS;
        for material in &mut content.materials {
            material.scatter_deg = 0.0;
        }
        for weapon in &mut content.weapons {
            weapon.spread_mrad = 0.0;
            weapon.recoil_up_mrad = 0.0;
            weapon.recoil_side_mrad = 0.0;
            weapon.zero_m = 0.0;
            weapon.magazine = 1_000;
        }
        let mut simulation_settings = SimulationSettings::default();
        simulation_settings.settings.server.max_bullets = 256;
        // Ann needs Bob's pose to aim at him through cover.
        simulation_settings.settings.server.visibility = VisibilityMode::All;
        simulation_settings.settings.rules.damage_scale = 0.0;
        let mut mesh = Mesh::default();
        mesh.add_box(Vec3::new(-200.0, -1.0, -200.0), Vec3::new(200.0, 0.0, 200.0), STEEL);
        Self {
            mesh,
            content,
            simulation_settings,
            names: ["Ann", "Bob"],
            rtt_ms: 100,
            bob_runs: false,
            bob_fires: false,
            bob_is_ally: false,
        }
    }

    pub fn weapon(&mut self) -> &mut Weapon {
        &mut self.content.weapons[usize::from(self.content.loadout[0].0)]
    }

    /// Builds a wall across the range, with its near face `at_m` from Ann.
    pub fn wall(&mut self, surface: Surface, at_m: f32, thickness_m: f32, height_m: f32) {
        self.mesh.add_box(
            Vec3::new(-90.0, 0.0, -at_m - thickness_m),
            Vec3::new(90.0, height_m, -at_m),
            surface,
        );
    }

    /// Records Ann firing once at each point. A point is an offset to the right of and above the centre of Bob's
    /// head. She compensates for bullet drop and leads him if he runs.
    pub fn record(mut self, points_m: &[[f32; 2]]) -> Recording {
        let mut players = vec![(self.names[0], 0.0), (self.names[1], -RANGE_M)];
        if self.bob_is_ally {
            players.insert(1, ("Cy", RANGE_M));
            self.simulation_settings.settings.rules.mode = Mode::TeamDeathmatch;
        }
        self.simulation_settings.settings.server.max_players = players.len() as u16;
        let bob = PlayerId(players.len() as u8 - 1);
        let spawns = players.iter().map(|&(_, z)| Spawn::new(Vec3::Z * z, 0.0)).collect();
        let map = LoadedMap::from_mesh("range", &self.mesh, Vec::new(), spawns, &SURFACES).unwrap();
        let ammo = self.weapon().ammo;
        let is_hitscan = self.weapon().hitscan_m > 0.0;
        let ammo = self.content.cartridge(ammo);
        let mut flight = Flight::along_x(ammo, &self.content.air, 0.0);
        let mut aim_ann = |client: &Client, since_s: f32| {
            let index = (since_s / SHOT_EVERY_S).floor();
            let phase_s = since_s.rem_euclid(SHOT_EVERY_S);
            let [right_m, up_m] = *points_m.get(index as usize)?;
            let eye = client.me()?.eye;
            let head = client.other(bob)?.position + Vec3::Y * HEAD_M;
            flight.restart(Vec3::ZERO, Vec3::X * ammo.muzzle_mps);
            let sample = flight.at_range(eye.distance(head))?;
            let lead =
                Vec3::new(if self.bob_runs { RUN_MPS * sample.time_s } else { 0.0 }, -sample.position.y, 0.0);
            let direction = head + if is_hitscan { Vec3::ZERO } else { lead } - eye;
            let aim = Aim::along(direction + Aim::along(direction).axes()[1] * right_m + Vec3::Y * up_m);
            Some((aim, since_s >= 0.0 && (0.05..0.08).contains(&phase_s)))
        };

        let mut machine = Machine::new(Conditions::delayed(Duration::from_millis(self.rtt_ms) / 2));
        machine.frame = Duration::from_millis(4);
        Recording::of(&self.simulation_settings, &map, &self.content, |simulation| {
            for (name, _) in players {
                let mut settings = ClientSettings::default();
                settings.name = name.into();
                simulation.add_client(&map, settings, machine).unwrap();
                simulation.run(Duration::from_secs(3), |_, _| Intent::default());
            }
            let start_time = simulation.now();
            loop {
                let since_s = (simulation.now() - start_time).as_secs_f32() - 0.75;
                if since_s > points_m.len() as f32 * SHOT_EVERY_S + 0.75 {
                    break;
                }
                simulation.step(|index, client| {
                    let mut intent = Intent::default();
                    if index == 0 {
                        (intent.aim, intent.fire) = aim_ann(client, since_s).unwrap_or_default();
                    } else {
                        intent.right = f32::from(self.bob_runs);
                        intent.fire = self.bob_fires && (0.175..0.2).contains(&since_s);
                    }
                    intent
                });
            }
        })
    }
}

/// A recording in its own temporary folder.
pub struct Recording {
    _folder: TempDir,
    pub file: PathBuf,
    pub out: PathBuf,
}

impl Recording {
    pub fn of(
        simulation_settings: &SimulationSettings,
        map: &LoadedMap,
        content: &Content,
        play: impl FnOnce(&mut Simulation),
    ) -> Self {
        let recording = Self::from_bytes(&[]);
        let (recorder, progress) =
            Recorder::create(&recording.file, true, &simulation_settings.settings, map, content).unwrap();
        let mut simulation = Simulation::new(simulation_settings, map, content).unwrap();
        simulation.record(Some(recorder));
        play(&mut simulation);
        drop(simulation);
        assert!(progress.wait(Duration::from_secs(120)));
        recording
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("match.rec");
        let out = folder.path().join("match.html");
        std::fs::write(&file, bytes).unwrap();
        Self { _folder: folder, file, out }
    }

    /// Replaces some of the file's JSON with text of the same length, to imitate a file from another release.
    pub fn patch_json(&self, old: &str, new: &str) {
        let mut plain = unpack_chunks(&std::fs::read(&self.file).unwrap()).unwrap();
        let index = plain.windows(old.len()).position(|bytes| bytes == old.as_bytes()).expect(old);
        plain[index..][..old.len()].copy_from_slice(new.as_bytes());
        std::fs::write(&self.file, pack_chunks(&plain)).unwrap();
    }

    pub fn run(&self, flags: &[&str]) -> Run {
        let [file, out] = [&self.file, &self.out].map(|path| path.to_str().unwrap());
        tickshot([&["inspect", file, "--out", out], flags].concat())
    }

    pub fn page(&self, flags: &[&str]) -> Page {
        self.run(flags).done();
        self.read_page()
    }

    pub fn read_page(&self) -> Page {
        let html = std::fs::read_to_string(&self.out).unwrap();
        let block = |id: &str| -> Option<Value> {
            let text = html.split_once(&format!("id=\"{id}\">"))?.1.split_once('<')?.0;
            let packed = base64::engine::general_purpose::STANDARD.decode(text).unwrap();
            serde_json::from_slice(&miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap()).ok()
        };
        let blocks = (0..).map_while(|index| block(&format!("shots-{index}")));
        Page {
            catalog: block("catalog").unwrap(),
            shots: blocks.flat_map(|block| list(&block).to_vec()).collect(),
        }
    }
}

/// The data that is embedded in a page.
pub struct Page {
    pub catalog: Value,
    pub shots: Vec<Value>,
}

impl Page {
    pub fn rows(&self) -> &[Value] {
        list(&self.catalog["rows"])
    }

    pub fn verdicts(&self) -> Vec<&str> {
        self.rows().iter().map(|row| row["verdict"].as_str().unwrap()).collect()
    }

    pub fn outcomes(&self, row: usize) -> Vec<&str> {
        let bits = self.rows()[row]["outcomes"].as_u64().unwrap();
        let all = list(&self.catalog["outcomes"]);
        all.iter()
            .zip(0..)
            .filter(|(_, bit)| bits >> bit & 1 == 1)
            .map(|(name, _)| name.as_str().unwrap())
            .collect()
    }

    pub fn notes(&self, row: usize) -> String {
        self.shots[row]["notes"].to_string()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Converts one of the page's points to metres.
pub fn point(value: &Value) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| value[axis].as_f64().unwrap() as f32)) / 1e3
}

/// Returns the number that follows `before` in `text`. A length is converted to metres.
#[track_caller]
pub fn number_after(text: &str, before: &str) -> f32 {
    let Some((_, rest)) = text.split_once(before) else { panic!("no {before:?} in {text:?}") };
    let mut words = rest.split([' ', ',', ';']);
    let number: f32 = words.next().unwrap().parse().unwrap();
    match words.next() {
        Some("mm") => number / 1e3,
        Some("cm") => number / 1e2,
        _ => number,
    }
}
