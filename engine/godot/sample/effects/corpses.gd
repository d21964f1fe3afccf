extends Node3D
## Leaves a body where a player was seen to die. It falls over, and then sinks into the ground.

const FALL_S: float = 0.45
const LIE_S: float = 6.0

@export var world: TickshotWorld


func _ready() -> void:
	Client.player_died.connect(_add)
	for cut: Signal in Effects.cuts():
		cut.connect(_clear)


func _add(victim: int, _killer: int) -> void:
	var soldier: Soldier = world.get_player(victim) as Soldier
	if soldier == null or soldier.is_local or not soldier.was_just_visible():
		return
	var corpse: Skeleton3D = Skeleton3D.new()
	SoldierModel.add_bones(corpse)
	corpse.add_child(soldier.body.duplicate())
	add_child(corpse)
	corpse.global_transform = soldier.bones.global_transform
	var fall: Tween = corpse.create_tween().set_parallel().set_trans(Tween.TRANS_QUAD)
	fall.set_ease(Tween.EASE_IN)
	for bone: int in corpse.get_bone_count():
		var pose: Quaternion = soldier.bones.get_bone_pose_rotation(bone)
		var relaxed: Quaternion = pose.slerp(Quaternion.IDENTITY, 0.8)
		corpse.set_bone_pose(bone, soldier.bones.get_bone_pose(bone))
		fall.tween_property(corpse, "bones/%d/rotation" % bone, relaxed, FALL_S)
	fall.tween_property(corpse, "bones/0/position", corpse.get_bone_rest(0).origin, FALL_S)
	fall.tween_property(corpse, "rotation:x", PI / 2.0, FALL_S)
	fall.tween_property(corpse, "position:y", corpse.position.y + 0.13, FALL_S)
	fall.chain().tween_property(corpse, "position:y", corpse.position.y - 0.3, 1.0).set_delay(LIE_S)
	fall.chain().tween_callback(corpse.queue_free)


func _clear() -> void:
	for corpse: Node in get_children():
		corpse.queue_free()
