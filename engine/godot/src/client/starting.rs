//! The client node's methods for joining, practising, playing a demo and leaving.

use godot::prelude::*;
use tickshot::assets::Config;
use tickshot::client::ClientSettings;
use tickshot_join::{JoinOptions, Password};
use tickshot_practice::PracticeOptions;

use super::TickshotClient;
use crate::files;
use crate::source::{self, Source};

#[godot_api(secondary)]
impl TickshotClient {
    /// Joins [member server]. Like every way of starting, it first leaves whatever is running.
    #[func]
    pub(super) fn join(&mut self) {
        self.start(|client| {
            let mut options = JoinOptions::new(client.server.to_string().trim());
            if !client.password.is_empty() {
                let password = Password::new(&client.password.to_string());
                options.password =
                    Some(password.ok_or("the password is blank, too long or has control characters")?);
            }
            options.identity_file = files::optional_disk_path(&client.identity_file);
            options.spectator = client.spectate;
            Source::join(options, client.settings())
        });
    }

    /// Joins with a connect token from your matchmaker. The token names the server, and says whether it admits a
    /// player or a spectator.
    #[func]
    fn join_with_token(&mut self, token: PackedByteArray) {
        self.start(|client| Source::join_with_token(token.as_slice(), client.settings()));
    }

    /// Starts a server with bots inside this process, and joins it. The name is that of one of [member maps], or
    /// `builtin` or `builtin:depot`. The default is the first of [member maps], or else the map of
    /// [member practice_config].
    #[func]
    pub(super) fn start_practice(&mut self, #[opt(default = "")] map_name: GString) {
        self.start(|client| {
            let map = if map_name.is_empty() {
                source::listed(&client.maps).into_iter().next()
            } else {
                let map = source::find_map(&client.maps, &map_name.to_string());
                Some(map.ok_or_else(|| format!("none of the client's `maps` is called \"{map_name}\""))?)
            };
            let config = client.load_practice_config()?;
            if map.is_none() && config.map.file.is_none() {
                godot_warn!(
                    "tickshot: the client's Maps is empty, so this match is on the built-in map, which has no light. \
                     Add the .tres file that the export of your level wrote."
                );
            }
            Source::practice(config, map, client.practice_options()?, client.settings())
        });
    }

    /// Plays a server's recording. Its level is the one of [member maps] that has the recorded map's name. If there is
    /// none, meshes are generated from the recording.
    #[func]
    fn play_demo(&mut self, path: GString) {
        self.start(|_| Source::open_demo(files::resolve(&path)));
    }

    /// Leaves the server, and stops a practice server or a demo. Freeing the node does the same.
    #[func]
    fn leave(&mut self) {
        self.start(|_| Ok(Source::Idle));
    }
}

impl TickshotClient {
    fn start(&mut self, start: impl FnOnce(&Self) -> Result<Source, String>) {
        // The old source stops first, because the new one may open the recording that it is writing.
        self.source = Source::Idle;
        self.source = start(self).unwrap_or_else(Source::Failed);
        self.reported.has_new_source = true;
    }

    fn settings(&self) -> ClientSettings {
        let mut settings = ClientSettings::default();
        settings.name = self.player_name.to_string();
        settings.prediction = self.prediction;
        settings.killcam = self.killcam_enabled;
        settings.telemetry = true;
        settings
    }

    fn load_practice_config(&self) -> Result<Config, String> {
        let mut config = if self.practice_config.is_empty() {
            Config::default()
        } else {
            files::load_config(&files::resolve(&self.practice_config))?
        };
        if !self.practice_mode.is_empty() {
            let mode = self.practice_mode.to_string().parse();
            config.settings.rules.mode = mode.map_err(|error| format!("practice_mode: {error}"))?;
        }
        Ok(config)
    }

    fn practice_options(&self) -> Result<PracticeOptions, String> {
        let mut options = PracticeOptions::default();
        options.bots = u16::try_from(self.practice_bots)
            .map_err(|_| format!("practice_bots is {}, which is out of range", self.practice_bots))?;
        options.skill = self.practice_skill;
        options.record = files::optional_disk_path(&self.practice_recording);
        options.overwrite = true;
        Ok(options)
    }
}
