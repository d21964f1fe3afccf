extends Check
## Starts a practice match of `defuse`, buys two grenades and throws one. It then watches the
## match's recording. The prices are those in docs/defuse.md.

var _entity_scenes: PackedStringArray = []


func _run() -> void:
	main.world.entity_added.connect(_on_entity_added)
	var bots: SpinBox = main.start_menu.get_node("%Bots")
	bots.value = 1
	await click(main.start_menu, "Practice")
	await _buy()
	await _throw()
	await click(main.hud, "Leave")
	await click(main.start_menu, "Watch")
	await _watch()


func _buy() -> void:
	await until("the round starts", func() -> bool: return hud_text("RoundState") == "Freeze time")
	await until("the menu is shown", func() -> bool: return hud_text("BuyMenu") == "Buy with $800")
	await tap(&"tickshot_slot_7")
	await until("a key buys a frag", func() -> bool: return hud_text("BuyMenu") == "Buy with $500")
	var smoke: Button = main.hud.get_node("%MenuItems").get_child(7)
	smoke.pressed.emit()
	var gear: String = "Frag grenade [G]\nSmoke grenade [H]\n$200"
	await until("a click buys smoke", func() -> bool: return hud_text("Gear").ends_with(gear))
	report("bought two grenades, and has $200 left")


func _throw() -> void:
	await until("the attack starts", func() -> bool: return Defuse.phase() == Defuse.Phase.ATTACK)
	await until("the menu closes", func() -> bool: return hud_text("BuyMenu").is_empty())
	Client.input_pitch_rad = -1.2
	await tap(&"tickshot_button_2")
	await until("smoke is drawn", func() -> bool: return "smoke.tscn" in _entity_scenes)
	expect("grenade.tscn" in _entity_scenes, "the grenade was drawn")


func _watch() -> void:
	await until("the demo plays", func() -> bool: return Client.get_demo_time_s() > 0.2)
	await tap(&"demo_pause")
	var paused_s: float = Client.get_demo_time_s()
	await frames(10)
	expect(Client.get_demo_time_s() == paused_s, "a paused demo stands still")

	var timeline: HSlider = main.hud.get_node("%Timeline")
	timeline.value = 0.5
	await frames(2)
	var middle_s: float = Client.get_demo_length_s() / 2.0
	expect(absf(Client.get_demo_time_s() - middle_s) < 0.02, "the timeline seeks")
	expect(hud_text("RoundState") == "Freeze time", "the middle of the demo is in the freeze time")
	expect(hud_text("Health") == "100", "the followed player's health is shown")
	await tap(&"demo_back")
	expect(absf(Client.get_demo_time_s() - middle_s + 5.0) < 0.02, "a key seeks back by 5 s")

	for press: int in 3:
		await click(main.hud, "Faster")
	await tap(&"demo_pause")
	expect(hud_text("Speed") == "8×", "the speed doubles with each click")
	await until("the demo ends", func() -> bool: return Client.demo_paused)
	expect(hud_text("RoundState").is_empty(), "the demo ends in the attack")
	report("paused, sought and sped through a demo of %.0f s" % Client.get_demo_length_s())


func _on_entity_added(entity: TickshotEntity) -> void:
	_entity_scenes.append(entity.scene_file_path.get_file())
