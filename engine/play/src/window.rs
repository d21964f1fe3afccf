//! The window and its main loop. Each frame updates the client once and then draws it, so a shot is
//! always aimed at what was last on screen.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use miniquad::conf::Conf;
use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, window};
use tickshot::client::ChatScope;
use tickshot::glam::Vec2;

use crate::args::Args;
use crate::connection::Connection;
use crate::game::GameState;
use crate::game::watching::WatchCommand;
use crate::gl::Renderer;
use crate::hud::{self, WindowState};
use crate::keys::{self, Binding};
use crate::source::Source;
#[cfg(target_os = "linux")]
use crate::x11_mouse::X11Mouse;

/// Runs until the window closes. If the connection had ended by then, returns the reason.
pub fn run(args: &Args, source: Source) -> Result<Option<String>> {
    let conf = Conf {
        window_title: "tickshot".into(),
        window_width: args.size.0.into(),
        window_height: args.size.1.into(),
        fullscreen: args.fullscreen,
        high_dpi: true,
        sample_count: if args.antialias { 4 } else { 1 },
        icon: None,
        ..Conf::default()
    };
    let source = Rc::new(RefCell::new(source));
    let shared = source.clone();
    let game = GameState::new(args.sensitivity);
    let is_fullscreen = args.fullscreen;
    let frame = Duration::from_secs(1) / args.max_fps;

    // miniquad reports a missing display or missing OpenGL only by panicking. The panic hook is
    // silenced until the window has opened, so that this case gets a plain error message.
    let usual_hook = Rc::new(RefCell::new(Some(panic::take_hook())));
    let restore_hook = move || {
        if let Some(hook) = usual_hook.take() {
            panic::set_hook(hook);
        }
    };
    let on_opening = restore_hook.clone();
    let opened = Rc::new(RefCell::new(false));
    let has_opened = opened.clone();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        miniquad::start(conf, move || {
            on_opening();
            opened.replace(true);
            Box::new(Window {
                source: shared,
                game,
                renderer: Renderer::new(),
                epoch: Instant::now(),
                frame,
                #[cfg(target_os = "linux")]
                mouse: X11Mouse::open()
                    .inspect_err(|error| crate::log(format_args!("the mouse cannot turn the view: {error}")))
                    .ok(),
                has_mouse: false,
                is_fullscreen,
            })
        });
    }));
    restore_hook();
    match outcome {
        Ok(()) => Ok(source.borrow().connection().and_then(Connection::close_reason)),
        Err(cause) if has_opened.take() => panic::resume_unwind(cause),
        Err(_) => bail!(
            "there is no display to open a window on: this needs a desktop with OpenGL (on Linux, X11 or XWayland)"
        ),
    }
}

struct Window {
    source: Rc<RefCell<Source>>,
    game: GameState,
    renderer: Renderer,
    epoch: Instant,
    /// The minimum frame time.
    frame: Duration,
    #[cfg(target_os = "linux")]
    mouse: Option<X11Mouse>,
    has_mouse: bool,
    is_fullscreen: bool,
}

impl Window {
    fn set_mouse_captured(&mut self, has_mouse: bool) {
        self.has_mouse = has_mouse;
        self.game.switches.shows_help = !has_mouse;
        window::set_cursor_grab(has_mouse);
        window::show_mouse(!has_mouse);
    }

    /// Turns the view by a motion of the mouse, in counts to the right and down.
    fn turn(&mut self, counts: Vec2) {
        if self.has_mouse {
            self.game.controls.turn(counts / self.game.magnification());
        }
    }

    /// Handles a key that needs a server.
    fn press_online(&mut self, binding: Binding, modifiers: KeyMods) {
        let mut source = self.source.borrow_mut();
        let Some(connection) = source.connection_mut() else { return };
        match binding {
            Binding::Flip(switch) => self.game.flip(switch),
            Binding::Number(index) => self.game.press_number(index, connection.client_mut()),
            Binding::ToggleMenu => self.game.toggle_menu(connection.client()),
            Binding::ChatOrRejoin if connection.can_rejoin() => {
                connection.rejoin();
                self.game.reset_match();
            }
            Binding::ChatOrRejoin if self.game.is_outsider() => {}
            Binding::ChatOrRejoin if modifiers.shift => self.game.open_chat(ChatScope::Team),
            Binding::ChatOrRejoin => self.game.open_chat(ChatScope::All),
            _ => {}
        }
    }

    /// Handles a key while a chat message is being typed. Its characters arrive separately.
    fn edit_chat(&mut self, key: KeyCode, is_repeat: bool) {
        match key {
            KeyCode::Backspace => self.game.chat.erase_character(),
            _ if is_repeat => {}
            KeyCode::Enter | KeyCode::KpEnter => {
                if let Some(connection) = self.source.borrow_mut().connection_mut() {
                    self.game.send_chat(connection.client_mut());
                }
            }
            KeyCode::Tab => self.game.chat.switch_scope(),
            KeyCode::Escape => self.game.chat.draft = None,
            KeyCode::F10 => window::order_quit(),
            _ => {}
        }
    }
}

impl EventHandler for Window {
    fn update(&mut self) {
        std::thread::sleep((self.game.now + self.frame).saturating_sub(self.epoch.elapsed()));
        #[cfg(target_os = "linux")]
        while let Some(counts) = self.mouse.as_ref().and_then(X11Mouse::poll_motion) {
            self.turn(counts);
        }
        let now = self.epoch.elapsed();
        match &mut *self.source.borrow_mut() {
            Source::Server(connection) => {
                let client = connection.update(&self.game.controls.intent(), self.game.switches.link());
                self.game.update(client, now);
            }
            Source::Demo(demo) => self.game.update_demo(demo, now),
        }
    }

    fn draw(&mut self) {
        let source = self.source.borrow();
        let size = Vec2::from(window::screen_size()).max(Vec2::ONE);
        let window_state = WindowState {
            close_reason: source.connection().and_then(Connection::close_reason),
            can_rejoin: source.connection().is_some_and(Connection::can_rejoin),
            has_mouse: self.has_mouse,
        };
        let camera = self.game.camera(size);
        let overlay = hud::draw(&self.game, source.shown(), &camera, &window_state);
        self.renderer.draw(&self.game, source.shown().world_view(), &camera, &overlay);
    }

    fn char_event(&mut self, character: char, _: KeyMods, _: bool) {
        self.game.chat.type_character(character);
    }

    fn key_down_event(&mut self, key: KeyCode, modifiers: KeyMods, is_repeat: bool) {
        if self.game.chat.draft.is_some() {
            self.edit_chat(key, is_repeat);
            return;
        }
        let command = keys::watching_key(key, modifiers.shift);
        let may_repeat = matches!(command, Some(WatchCommand::SeekBy(_) | WatchCommand::Step(_)));
        if is_repeat && !may_repeat {
            return;
        }
        if command.is_some_and(|command| self.game.watcher.command(command)) || is_repeat {
            return;
        }
        let Some(binding) = keys::of_key(key) else { return };
        match binding {
            Binding::Hold(control) => self.game.controls.press(control),
            Binding::Flip(_) | Binding::Number(_) | Binding::ToggleMenu | Binding::ChatOrRejoin => {
                self.press_online(binding, modifiers)
            }
            Binding::Sensitivity(scale) => self.game.scale_sensitivity(scale),
            Binding::ReleaseMouse => self.set_mouse_captured(false),
            Binding::Fullscreen => {
                self.is_fullscreen = !self.is_fullscreen;
                window::set_fullscreen(self.is_fullscreen);
            }
            Binding::Quit => window::order_quit(),
        }
    }

    fn key_up_event(&mut self, key: KeyCode, _: KeyMods) {
        if let Some(Binding::Hold(control)) = keys::of_key(key) {
            self.game.controls.release(control);
        }
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        let command = if self.has_mouse {
            keys::watching_button(button)
        } else {
            hud::timeline_fraction(Vec2::new(x, y), window::screen_size().into()).map(WatchCommand::SeekTo)
        };
        if command.is_some_and(|command| self.game.watcher.command(command)) {
            return;
        }
        if !self.has_mouse {
            self.set_mouse_captured(true);
        } else if let Some(control) = keys::of_button(button) {
            self.game.controls.press(control);
        }
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, _: f32, _: f32) {
        if let Some(control) = keys::of_button(button) {
            self.game.controls.release(control);
        }
    }

    fn mouse_wheel_event(&mut self, _: f32, up: f32) {
        if up != 0.0 {
            self.game.controls.cycle_weapon(up < 0.0);
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn raw_mouse_motion(&mut self, right: f32, down: f32) {
        self.turn(Vec2::new(right, down));
    }

    /// This is also called when the window loses keyboard focus, after which no key release would
    /// arrive.
    fn window_minimized_event(&mut self) {
        self.game.controls.release_all();
        self.set_mouse_captured(false);
    }
}
