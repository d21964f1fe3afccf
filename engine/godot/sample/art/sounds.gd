class_name Sounds
extends Object
## Synthesises the sounds. Each is a burst of filtered noise and a falling tone, which both decay.

enum Kind { SHOT, STEP, LANDING, IMPACT, GLASS, DOOR, RELOAD, HIT, KILL, BEEP, EXPLOSION, HISS }

const RATE_HZ: int = 22050
## For each kind: its length in seconds, the level and cut-off of its noise, and the level, first
## frequency and last frequency of its tone. Frequencies are in hertz.
const RECIPES: Dictionary[Kind, Array] = {
	Kind.SHOT: [0.45, 1.3, 3200.0, 0.7, 170.0, 35.0],
	Kind.STEP: [0.12, 0.9, 700.0, 0.2, 110.0, 60.0],
	Kind.LANDING: [0.22, 1.4, 450.0, 0.5, 90.0, 45.0],
	Kind.IMPACT: [0.12, 0.5, 4000.0, 0.1, 1500.0, 500.0],
	Kind.GLASS: [0.6, 0.5, 10000.0, 0.25, 4200.0, 3900.0],
	Kind.DOOR: [0.5, 0.4, 400.0, 0.25, 190.0, 320.0],
	Kind.RELOAD: [0.09, 0.4, 6000.0, 0.2, 1100.0, 700.0],
	Kind.HIT: [0.08, 0.1, 6000.0, 0.35, 1700.0, 1500.0],
	Kind.KILL: [0.35, 0.0, 1000.0, 0.4, 1100.0, 1100.0],
	Kind.BEEP: [0.18, 0.0, 1000.0, 0.5, 2300.0, 2300.0],
	Kind.EXPLOSION: [1.8, 4.0, 350.0, 0.8, 70.0, 20.0],
	Kind.HISS: [2.0, 0.3, 7000.0, 0.0, 100.0, 100.0],
}

static var _streams: Dictionary[Kind, AudioStreamWAV] = {}


static func stream(kind: Kind) -> AudioStreamWAV:
	if not _streams.has(kind):
		_streams[kind] = _synthesise(PackedFloat32Array(RECIPES[kind]))
	return _streams[kind]


static func _synthesise(recipe: PackedFloat32Array) -> AudioStreamWAV:
	var count: int = int(recipe[0] * RATE_HZ)
	var smoothing: float = 1.0 - exp(-TAU * recipe[2] / RATE_HZ)
	var bytes: PackedByteArray = []
	bytes.resize(2 * count)
	var noise: float = 0.0
	var phase: float = 0.0
	for index: int in count:
		var progress: float = float(index) / count
		noise = lerpf(noise, randf_range(-1.0, 1.0), smoothing)
		phase += TAU * lerpf(recipe[4], recipe[5], sqrt(progress)) / RATE_HZ
		var level: float = (recipe[1] * noise + recipe[3] * sin(phase)) * (1.0 - progress) ** 4
		bytes.encode_s16(2 * index, int(tanh(level) * 32767.0))
	var sound: AudioStreamWAV = AudioStreamWAV.new()
	sound.format = AudioStreamWAV.FORMAT_16_BITS
	sound.mix_rate = RATE_HZ
	sound.data = bytes
	return sound
