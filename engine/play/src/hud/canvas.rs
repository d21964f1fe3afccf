//! 2D drawing, in pixels from the top left of the screen. Text is drawn literally, with no markup.

use tickshot::glam::Vec2;

use crate::game::feed::Subject;
use crate::graphics::appearance::{Colour, faded, team_colour};
use crate::graphics::atlas::{FontSize, SOLID};
use crate::graphics::shapes::Sprites;

pub const WHITE: Colour = [245, 245, 240, 255];
pub const GREY: Colour = [186, 192, 198, 255];
pub const GOLD: Colour = [255, 222, 110, 255];
pub const PANEL: Colour = [12, 16, 22, 190];

/// Text alignment, as the fraction of the text's width that lies to the left of its position.
pub const LEFT: f32 = 0.0;
pub const CENTRE: f32 = 0.5;
pub const RIGHT: f32 = 1.0;

/// The colour of text that refers to `side`.
pub fn colour_of(side: Subject) -> Colour {
    match side {
        Subject::Nobody => WHITE,
        Subject::Me => GOLD,
        // The colour is paler than on a body, so that it is readable on a dark background.
        Subject::Player(team) => team_colour(team).map(|part| 64 + part / 4 * 3 + 2),
    }
}

/// Collects the HUD's triangles for one frame.
pub struct Canvas {
    pub sprites: Sprites,
    pub size: Vec2,
    /// The lower edge of the part of the screen that the bar of a watcher leaves free.
    pub bottom_y: f32,
    /// The size of one character of ordinary text, which is the unit of all layout.
    pub letter: Vec2,
    #[cfg(test)]
    pub words: Vec<String>,
}

impl Canvas {
    pub fn new(size: Vec2) -> Self {
        Self {
            sprites: Sprites::default(),
            size,
            bottom_y: size.y,
            letter: FontSize::within(size.y / 42.0).size(),
            #[cfg(test)]
            words: Vec::new(),
        }
    }

    /// Converts a number of characters across and lines down into pixels.
    pub fn cells(&self, letters: f32, lines: f32) -> Vec2 {
        self.letter * Vec2::new(letters, lines)
    }

    pub fn rectangle(&mut self, min: Vec2, size: Vec2, colour: Colour) {
        self.draw_region(min, size, SOLID, colour);
    }

    /// Draws a dark background for this rectangle, with a margin.
    pub fn panel(&mut self, min: Vec2, size: Vec2) {
        self.rectangle(min - self.letter.x, size + 2.0 * self.letter.x, PANEL);
    }

    /// Draws a line with a dark outline, so that it shows against the sky.
    pub fn line(&mut self, from: Vec2, to: Vec2, pixels: f32, colour: Colour) {
        let along = (to - from).normalize_or_zero();
        for (edge, colour) in [(1.0, faded([0, 0, 0, colour[3]], 0.45)), (0.0, colour)] {
            let from = from - along * edge;
            let to = to + along * edge;
            let aside = along.perp() * (pixels / 2.0 + edge);
            let corners = [from - aside, from + aside, to + aside, to - aside];
            self.sprites.quad(corners.map(|corner| corner.extend(0.0)), SOLID, colour);
        }
    }

    /// Draws one line of text, and returns its width.
    pub fn text(&mut self, text: &str, top: Vec2, align: f32, colour: Colour) -> f32 {
        self.write(text, top, align, self.letter.y, colour)
    }

    /// Draws text at twice the ordinary height, and returns its width.
    pub fn heading(&mut self, text: &str, top: Vec2, align: f32, colour: Colour) -> f32 {
        self.write(text, top, align, 2.0 * self.letter.y, colour)
    }

    /// Draws centred text, wrapped to fit the screen, and returns its height.
    pub fn paragraph(&mut self, text: &str, top_y: f32, colour: Colour) -> f32 {
        let max_letters = (0.8 * self.size.x / self.letter.x) as usize;
        let mut lines = Vec::<String>::new();
        for word in text.split(' ') {
            match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < max_letters) {
                Some(line) => line.extend([" ", word]),
                None => lines.push(word.into()),
            }
        }
        for (index, line) in lines.iter().enumerate() {
            self.text(
                line,
                Vec2::new(self.size.x / 2.0, top_y + index as f32 * self.letter.y),
                CENTRE,
                colour,
            );
        }
        lines.len() as f32 * self.letter.y
    }

    fn write(&mut self, text: &str, top: Vec2, align: f32, height: f32, colour: Colour) -> f32 {
        #[cfg(test)]
        self.words.push(text.into());
        let face = FontSize::within(height);
        let size = face.size() * height / face.size().y;
        let width = size.x * text.chars().count() as f32;
        // Whole pixels keep the letters sharp.
        let start = (top - Vec2::X * width * align).round();
        for (shift, colour) in [(1.0, faded([0, 0, 0, colour[3]], 0.8)), (0.0, colour)] {
            for (index, letter) in text.chars().enumerate() {
                self.draw_region(
                    start + shift + Vec2::X * size.x * index as f32,
                    size,
                    face.region(letter),
                    colour,
                );
            }
        }
        width
    }

    fn draw_region(&mut self, min: Vec2, size: Vec2, region: [Vec2; 2], colour: Colour) {
        let corners =
            [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| (min + size * corner).extend(0.0));
        self.sprites.quad(corners, region, colour);
    }
}
