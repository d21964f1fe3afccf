class_name SoundSource
extends AudioStreamPlayer3D
## One sound at a place in the world. It frees itself when it has played.


## Plays a sound, which is at its full volume within [param loud_m] of [param point].
static func spawn(parent: Node, kind: Sounds.Kind, point: Vector3, loud_m: float) -> SoundSource:
	var source: SoundSource = SoundSource.new()
	source.stream = Sounds.stream(kind)
	source.unit_size = loud_m
	source.max_db = -6.0
	source.top_level = true
	source.position = point
	source.autoplay = true
	source.finished.connect(source.queue_free)
	parent.add_child(source)
	return source
