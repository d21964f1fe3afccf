// The data that the program embeds in the page. `src/inspect/page_data.rs` has the same types in Rust.
//
// Lengths are millimetres, and times are microseconds since the bullet's spawn time, unless a name says otherwise.

export type Vec = [x: number, y: number, z: number];
export type Box = [min: Vec, max: Vec];
/** A position, and the time at which something was there. */
export type TimedPoint = [x: number, y: number, z: number, time: number];

/** Everything that the page needs before a shot is selected. */
export interface Catalog {
  title: string;
  summary: string;
  /** Notices about the recording as a whole. */
  notices: string[];
  /** The players' names. A `person`, `shooter` or target elsewhere is an index into this. */
  people: string[];
  limbs: string[];
  /** The hitboxes of each character. */
  shapes: HitboxShape[][];
  /** Bit `n` of a row's `outcomes` is entry `n`. */
  outcomes: string[];
  /** Whether a target was hidden from the shooter. Bit `n` of a row's `sights` is entry `n`. */
  sights: string[];
  materials: string[];
  tiles: TileEntry[];
  shots_per_block: number;
  rows: ShotRow[];
}

export interface HitboxShape {
  kind: "sphere" | "capsule" | "box";
  /** The radius, or a box's half sizes. */
  size: Vec;
}

export interface TileEntry {
  bounds: Box;
  mover: number | null;
}

export interface Tile {
  corners: Vec[];
  triangles: [a: number, b: number, c: number, material: number][];
}

/** One shot's entry in the list. */
export interface ShotRow {
  shot: number;
  at_ms: number;
  shooter: number;
  targets: number[];
  outcomes: number;
  limbs: number;
  sights: number;
  verdict: string;
}

/** The details of one shot. */
export interface Explanation {
  notes: string[];
  facts: [name: string, value: string][];
  approximate: boolean;
  /** The key moment, which the verdict is about, and where the bullet or its unobstructed path was then. */
  key: TimedPoint;
  /** Where the map or an entity stopped or deflected the bullet before the key moment. */
  obstacle: Vec | null;
  /** The time at which the server fired the bullet. It is later than 0 by the length of the rewind. */
  fired: number;
  /** The path of each pellet. The one that the verdict is about comes first. */
  paths: TimedPoint[][];
  /** A path that the bullet did not fly: its continuation past an obstacle, or the aim of a refused shot. */
  unflown: TimedPoint[];
  gap: { from: Vec; to: Vec; label: string } | null;
  crossings: Crossing[];
  /** What happened to each pellet, if there are several. */
  pellets: string[];
  bodies: Body[];
  /** The broadphase query of each step. */
  surveys: BroadphaseQuery[];
  /** The line along which the map is shown: the muzzle, the key moment, and the first path's crossings beyond that. */
  route: Vec[];
  /** The unbroken movers nearby, each as the bullet met it. */
  movers: PlacedMover[];
  /** The movers nearby that were broken when the bullet passed. */
  broken: PlacedMover[];
  /** The entities nearby, each as the bullet met it. */
  entities: Entity[];
  /** The labels of the movers and entities that the bullet passed closely and did not hit. */
  labels: [position: Vec, text: string][];
}

/** A mover's corners are rotated onto `axes`, and then translated. */
export type PlacedMover = [mover: number, axes: [Vec, Vec, Vec], translation: Vec];

export interface Entity {
  /** A target is drawn by its hitboxes. The other kinds have none, and are drawn by their shapes. */
  kind: "target" | "smoke" | "other";
  position: Vec;
  shapes: HitboxShape[];
  /** The shapes' points relative to `position`, as in a pose of a `Track`. */
  pose: Vec[];
  /** A mask of the hitboxes that were hit. */
  marked: number;
}

export interface Crossing {
  pellet: number;
  at: TimedPoint;
  /** Whether it met a player, and whether it met the map or a mover. If neither, it met an entity. */
  is_body: boolean;
  is_map: boolean;
  what: string;
  material: string;
  thickness: string;
  before_j: number;
  after_j: number;
  damage: number | null;
  result: string;
}

export interface Body {
  person: number;
  /** An index into the catalog's `shapes`. */
  character: number;
  /** A mask of the hitboxes that were hit, or of the one that was nearest to a miss. */
  marked: number;
  rewound: Track;
  server: Track;
}

export interface Track {
  feet: TimedPoint[];
  /** Each pose lists, for each hitbox relative to the feet, a centre, a capsule's ends, or a centre and three half axes. */
  poses: [time: number, points: Vec[]][];
  /** Whether each step has its own pose, which holds for the whole step. Otherwise poses are interpolated. */
  stepwise: boolean;
}

/** What the broadphase did in one step. */
export interface BroadphaseQuery {
  during: [number, number];
  /** Whether this step contains the key moment. */
  is_key: boolean;
  /** The block of cells that the query read, and the number of cells along each axis. */
  block: [Box, Vec] | null;
  boxes: [person: number, box: Box, is_candidate: boolean][];
  /** Whether the query skipped the grid and tested every player. */
  bypassed: boolean;
}
