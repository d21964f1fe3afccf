extends Control
## Plots the last eight seconds of the connection's figures.

const SAMPLE_S: float = 0.1
const SAMPLES: int = 80
const ROW_HEIGHT: float = 21.0
const PLOT_LEFT: float = 140.0
const FONT_SIZE: int = 12
## Each row's label, and the value at the top of its plot.
const ROWS: Dictionary[String, float] = {
	"round trip  %.0f ms": 200.0,
	"loss  %.1f%%": 20.0,
	"input buffer  %.1f": 12.0,
	"corrections  %.0f": 3.0,
	"server tick  %.2f ms": 7.8125,
}

## The value of every row, at each sample.
var _history: Array[PackedFloat32Array] = []
var _since_sample_s: float = 0.0
var _corrections: int = 0


func _process(delta: float) -> void:
	_since_sample_s += delta
	if _since_sample_s < SAMPLE_S:
		return
	_since_sample_s = 0.0
	queue_redraw()
	var stats: TickshotNetStats = Client.get_net_stats()
	if stats == null:
		_history.clear()
		return
	var corrections: int = maxi(stats.corrections - _corrections, 0)
	_corrections = stats.corrections
	var sample: PackedFloat32Array = [
		stats.rtt_ms, stats.loss_percent, stats.buffer_ticks, corrections, stats.server_tick_ms
	]
	_history.append(sample)
	if _history.size() > SAMPLES:
		_history.pop_front()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"net_graph"):
		visible = not visible


func _draw() -> void:
	if _history.size() < 2:
		return
	draw_style_box(get_theme_stylebox(&"panel", &"PanelContainer"), Rect2(Vector2.ZERO, size))
	var row: int = 0
	for label: String in ROWS:
		var base: float = (row + 1) * ROW_HEIGHT
		var text: String = label % _history[-1][row]
		var font: Font = get_theme_default_font()
		draw_string(font, Vector2(10.0, base), text, HORIZONTAL_ALIGNMENT_LEFT, -1.0, FONT_SIZE)
		var line: PackedVector2Array = []
		for sample: PackedFloat32Array in _history:
			var x: float = lerpf(PLOT_LEFT, size.x - 10.0, float(line.size()) / SAMPLES)
			line.append(
				Vector2(x, base - (ROW_HEIGHT - 5.0) * minf(sample[row] / ROWS[label], 1.0))
			)
		draw_polyline(line, Color("8fe8b0"), 1.0, true)
		row += 1
