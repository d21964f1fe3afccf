//! The real window on a display of its own, driven by real key and mouse events, against a real server.
//!
//! The results are checked from outside the program: through the server, a bot's client, and the
//! pixels on the display.

use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tickshot::assets::{Config, Loaded};
use tickshot::client::Client;
use tickshot::control::{Control, PlayerInfo, Presence, When};
use tickshot::glam::{Vec2, Vec3};
use tickshot::udp::{DEVELOPMENT_KEY, UdpServer};
use tickshot::{Aim, Figure, Mesh, PlayerId, Surface};
use tickshot_bots::{Lag, Swarm};
use tickshot_join::{Entrance, Identity};

const SCREEN: [usize; 2] = [320, 240];
const DEGREES_PER_COUNT: f32 = 0.1;

/// The bot joins first, and stands at the origin. The player starts 6 m from it, facing a quarter turn left of it.
/// The glass blocks the bot's sight, or the bot could kill the player first.
const CONFIG: &str = r#"
server = { bind = "127.0.0.1:0", threads = 1, max_players = 2, max_ping_ms = 0, visibility = "all" }
surfaces.properties.glass = { blocks_sight = true }
rules = { damage_scale = 100, respawn_s = 600 }
rotation.maps = [
    { file = "range.obj", spawns = [{ position_m = [0, 0, 0] }, { position_m = [0, 0, 6], yaw_deg = 90 }] },
    { file = "next.obj" },
]
"#;

/// An OBJ map with a floor, a wall to walk up to, and a glass booth that confines the bot and
/// blocks its view.
fn range_map(wall_x: f32) -> String {
    let mut text = String::new();
    let boxes = [
        ("earth", [-20.0, -1.0, -20.0], [20.0, 0.0, 20.0]),
        ("brick", [wall_x - 0.3, 0.0, 4.0], [wall_x, 3.0, 8.0]),
        ("glass", [-0.46, 0.0, -0.46], [-0.45, 3.0, 0.46]),
        ("glass", [0.45, 0.0, -0.46], [0.46, 3.0, 0.46]),
        ("glass", [-0.45, 0.0, -0.46], [0.45, 3.0, -0.45]),
        ("glass", [-0.45, 0.0, 0.45], [0.45, 3.0, 0.46]),
    ];
    for (material, min, max) in boxes {
        let mut mesh = Mesh::default();
        mesh.add_box(min.into(), max.into(), Surface(0));
        text += &format!("usemtl {material}\n");
        for triangle in mesh.triangles {
            text.extend(triangle.corners.map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)));
            text += "f -3 -2 -1\n";
        }
    }
    text
}

/// A child process that is killed when the test ends, even by a panic.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Display {
    pub name: String,
    pub _server: Process,
}

impl Display {
    /// Starts Xvfb on a free display number. It keeps its screen in a file in `folder`.
    fn start(folder: &Path) -> Self {
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            &format!("{}x{}x24", SCREEN[0], SCREEN[1]),
        ]);
        let mut server =
            Process(command.arg("-fbdir").arg(folder).stdout(Stdio::piped()).spawn().expect("Xvfb runs"));
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { name: format!(":{number}"), _server: server }
    }

    pub fn send(&self, events: &str) {
        let status = Command::new("xdotool").args(events.split(' ')).env("DISPLAY", &self.name).status();
        assert!(status.expect("xdotool runs").success(), "{events}");
    }
}

/// How many pixels near the middle of the screen have a player's orange. The file is an X window dump.
fn orange_pixels(folder: &Path) -> usize {
    let dump = std::fs::read(folder.join("Xvfb_screen0")).unwrap();
    let rows = dump[dump.len() - 4 * SCREEN[0] * SCREEN[1]..].chunks(4 * SCREEN[0]).skip(100).take(70);
    let pixels = rows.flat_map(|row| row.chunks(4).skip(140).take(35));
    pixels.filter(|bgr| bgr[2] > bgr[1].saturating_add(25) && bgr[2] > bgr[0].saturating_add(50)).count()
}

/// Observes the player through the server's control handle and a bot's client.
pub struct Observer {
    swarm: Swarm,
    control: Control,
}

impl Observer {
    /// Runs the bot until `is_done` returns true. `is_done` may also send input.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) {
        let started = Instant::now();
        while !is_done(self) {
            assert!(
                started.elapsed() < Duration::from_secs(120),
                "never: {what}; {:?} {:?}",
                self.figure(),
                self.player()
            );
            self.swarm.run(Duration::from_millis(100));
        }
    }

    fn bot(&self) -> &Client {
        self.swarm.members().next().unwrap().1
    }

    /// The player, as the server shows them to others.
    pub fn figure(&self) -> Option<Figure> {
        self.bot().other(PlayerId(1))
    }

    pub fn faces(&self, direction: Vec3) -> bool {
        self.figure().is_some_and(|figure| {
            Aim::from_radians(figure.yaw_rad, figure.pitch_rad).direction().distance(direction.normalize())
                < 0.01
        })
    }

    fn player(&self) -> Option<PlayerInfo> {
        self.control.overview().players.into_iter().find(|player| player.player == PlayerId(1))
    }
}

/// A server on which the bot has joined, and a folder with the files that the player needs.
pub struct Range {
    pub folder: TempDir,
    pub config: Config,
    pub observer: Observer,
    /// The server stops when this is dropped.
    pub running: Arc<()>,
}

impl Range {
    pub fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let folder = directory.path();
        for (name, text) in
            [("match.toml", CONFIG.into()), ("range.obj", range_map(-2.3)), ("next.obj", range_map(-9.0))]
        {
            std::fs::write(folder.join(name), text).unwrap();
        }
        let config = Config::load(folder.join("match.toml")).unwrap();
        let Loaded { map, content, .. } = config.prepare().unwrap();
        let server = UdpServer::bind(&config.settings, &map, &content, DEVELOPMENT_KEY).unwrap();
        let address = server.address().to_string();
        let control = server.control();
        let test = Arc::new(());
        let running = Arc::downgrade(&test);
        std::thread::spawn(move || {
            server.run(|_| running.upgrade().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(())))
        });
        let mut observer = Observer { swarm: Swarm::fair(1, 0.5), control };
        let entrance = Entrance::new(&address, None, None).unwrap().with_timeout_s(120);
        observer.swarm.add(entrance.token(&Identity::generate().unwrap()).unwrap(), &map, Lag::default());
        observer.until("the bot joins", |observer| observer.bot().me().is_some());

        // The test mints its own token with a long timeout, in case the machine is so busy that a frame
        // takes seconds.
        std::fs::write(
            folder.join("token"),
            entrance.token(&Identity::generate().unwrap()).unwrap().to_bytes(),
        )
        .unwrap();
        Self { folder: directory, config, observer, running: test }
    }

    pub fn open_window(folder: &Path, display: &Display) -> Process {
        let flags = format!(
            "--token token --config match.toml --name Ada --max-fps 30 --size {}x{} --sensitivity {DEGREES_PER_COUNT}",
            SCREEN[0], SCREEN[1]
        );
        let mut command = crate::play();
        command
            .args(flags.split(' '))
            .current_dir(folder)
            .env("DISPLAY", &display.name)
            .stderr(Stdio::piped());
        Process(command.spawn().unwrap())
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and OpenGL"]
fn player_joins_moves_and_shoots_a_bot_then_follows_the_map_and_learns_why_they_were_kicked() {
    let Range { folder, mut config, mut observer, running: _running } = Range::start();
    let folder = folder.path();
    let display = Display::start(folder);
    let mut game = Range::open_window(folder, &display);
    observer.until("the player joins", |observer| observer.faces(Vec3::NEG_X));
    assert_eq!(observer.player().unwrap().name.as_str(), "Ada");

    display.send("click 1 key F2 keydown w");
    observer.until("W walks up to the wall", |observer| {
        observer.figure().is_some_and(|figure| figure.position.x < -1.95)
    });
    display.send("keyup w mousemove_relative 900 0");
    observer.until("the mouse turns a quarter right", |observer| observer.faces(Vec3::NEG_Z));
    observer.until("the bricks are out of view", |_| orange_pixels(folder) == 0);

    let mut look_deg = Vec2::ZERO;
    let mut aim_at_the_bot = |observer: &Observer| {
        let (Some(bot), Some(player)) = (observer.bot().me(), observer.figure()) else { return };
        let aim = Aim::along(bot.eye - Vec3::Y * 0.05 - (player.position + Vec3::Y * 1.65));
        let wanted_deg = Vec2::new(aim.yaw_rad().to_degrees() - 360.0, aim.pitch_rad().to_degrees());
        let counts = ((look_deg - wanted_deg) / DEGREES_PER_COUNT).round();
        look_deg -= counts * DEGREES_PER_COUNT;
        display.send(&format!("mousemove_relative -- {} {}", counts.x as i32, counts.y as i32));
    };
    observer.until("the bot is drawn under the crosshair", |observer| {
        aim_at_the_bot(observer);
        orange_pixels(folder) > 15
    });
    let mut clicks = 0..;
    observer.until("the server credits a kill", |observer| {
        aim_at_the_bot(observer);
        display.send(if clicks.next().unwrap() % 60 == 59 { "key r" } else { "click 1" });
        observer.player().and_then(|player| player.standing).is_some_and(|standing| standing.kills == 1)
    });
    observer.until("the bot hears of it", |observer| {
        observer.swarm.members().all(|(bot, _)| bot.tally().deaths == 1)
    });

    display.send("key F3 F6 F6 F6 Tab");
    observer
        .until("F6 adds latency", |observer| observer.player().unwrap().rtt >= Duration::from_millis(200));

    config.map = config.rotation[1].map.clone();
    let next = config.prepare().unwrap();
    observer
        .control
        .change_match(
            observer.control.prepare(&config.settings, &next.map, &next.content).unwrap(),
            When::Now,
        )
        .unwrap();
    observer.until("the player follows to the next map", |observer| {
        observer.control.overview().map_hash == next.map.hash
            && observer.player().unwrap().presence == Presence::Playing
    });

    observer.control.kick(observer.player().unwrap().client_id, "time for bed").unwrap();
    observer.until("the player is gone", |observer| observer.player().is_none());
    // The screen goes dark once the kick reason has arrived.
    observer.until("the window says so", |_| {
        let dump = std::fs::read(folder.join("Xvfb_screen0")).unwrap();
        dump[dump.len() - 4 * SCREEN[0] * SCREEN[1]..][..3].iter().all(|&part| part < 90)
    });
    display.send("key F10");
    observer.until("F10 quits", |_| game.0.try_wait().unwrap().is_some());
    let mut stderr = String::new();
    game.0.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert!(game.0.wait().unwrap().code() == Some(1) && stderr.contains("time for bed"), "{stderr}");
}

/// How many pixels of a demo's timeline have the gold of the part that has been played.
fn played_pixels(folder: &Path) -> usize {
    let dump = std::fs::read(folder.join("Xvfb_screen0")).unwrap();
    let row = &dump[dump.len() - 4 * SCREEN[0] * 12..][..4 * SCREEN[0]];
    row.chunks(4).filter(|bgr| bgr[..3] == [110, 222, 255]).count()
}

#[test]
#[ignore = "needs Xvfb, xdotool and OpenGL"]
fn demo_plays_to_its_end_stays_open_and_seeks_to_a_click_on_its_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let display = Display::start(folder);
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/samples/format-1.rec");
    let mut command = crate::play();
    command
        .args(["--max-fps", "30", "--size", &format!("{}x{}", SCREEN[0], SCREEN[1]), "--demo"])
        .arg(sample);
    command.current_dir(folder).env("DISPLAY", &display.name).stderr(Stdio::piped());
    let mut game = Process(command.spawn().unwrap());
    let until = |what: &str, is_done: &mut dyn FnMut() -> bool| {
        let started = Instant::now();
        while !is_done() {
            assert!(started.elapsed() < Duration::from_secs(120), "never: {what}; {}", played_pixels(folder));
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    until("it plays", &mut || played_pixels(folder) > 0);
    display.send("key v Up Up Up");
    until("it reaches its end", &mut || played_pixels(folder) > 280);
    display.send("mousemove 160 228 click 1");
    until("it seeks to the middle", &mut || (135..150).contains(&played_pixels(folder)));
    display.send("key F10");
    until("F10 quits", &mut || game.0.try_wait().unwrap().is_some());
    let mut stderr = String::new();
    game.0.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert!(game.0.wait().unwrap().success() && stderr.contains("stored states"), "{stderr}");
}
