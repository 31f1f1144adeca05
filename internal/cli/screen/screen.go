// Package screen prints for a person. Everything passes through text.Line, so nothing that
// comes from the cluster can send a control sequence to the terminal.
package screen

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// Style is how a piece of text is shown, where colour is allowed.
type Style string

// The styles. Their values are ANSI attributes.
const (
	Plain Style = ""
	Bold  Style = "1"
	Faint Style = "2"
	Bad   Style = "31"
	Good  Style = "32"
	Warn  Style = "33"
)

// Cell is a piece of text with its style.
type Cell struct {
	Text  string
	Style Style
}

// Of returns text in the style.
func (s Style) Of(format string, args ...any) Cell { return Cell{fmt.Sprintf(format, args...), s} }

// Text returns plain text.
func Text(s string) Cell { return Cell{Text: s} }

// Screen is a terminal, or a pipe that gets plain lines of any length.
type Screen struct {
	Out io.Writer
	// Width is zero for a pipe.
	Width  int
	Height int
	Colour bool

	drawn int
}

// New returns a screen that suits out.
func New(out io.Writer) *Screen {
	s := &Screen{Out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		s.Width, s.Height, _ = term.GetSize(int(file.Fd()))
	}
	s.Colour = s.Width > 0 && os.Getenv("NO_COLOR") == ""
	return s
}

func (s *Screen) paint(style Style, line string) string {
	if !s.Colour || style == Plain || line == "" {
		return line
	}
	return "\x1b[" + string(style) + "m" + line + "\x1b[0m"
}

// Gap prints an empty line.
func (s *Screen) Gap() { fmt.Fprintln(s.Out) }

// Line prints cells with a space between them. The last one wraps, under its own start.
func (s *Screen) Line(indent int, cells ...Cell) {
	s.print(s.layout(indent, 1, [][]Cell{cells}, s.wrap))
}

// Lines is Line for several, whose cells start in the same columns.
func (s *Screen) Lines(rows [][]Cell) { s.print(s.layout(0, 1, rows, s.wrap)) }

// Table prints rows in columns. The last column wraps.
func (s *Screen) Table(indent int, rows [][]Cell) { s.print(s.layout(indent, 2, rows, s.wrap)) }

// Header returns a table's first row.
func Header(names ...string) []Cell {
	var row []Cell
	for _, name := range names {
		row = append(row, Cell{name, Faint})
	}
	return row
}

// Labelled returns a table's rows for some lines, with the label beside the first.
func Labelled(label string, style Style, lines ...string) (rows [][]Cell) {
	for _, line := range lines {
		if line != "" {
			rows = append(rows, []Cell{{label, Faint}, {line, style}})
			label = ""
		}
	}
	return rows
}

// Redraw prints a table over the one that it printed last. Rows are cut to fit, because the cursor can only go back up the screen.
func (s *Screen) Redraw(rows [][]Cell) {
	if room := max(s.Height-1, 2); len(rows) > room {
		rows = append(rows[:room-1:room-1], []Cell{Faint.Of("and %d more", len(rows)-room+1)})
	}
	lines := s.layout(0, 2, rows, func(line string, _, room int) []string { return []string{cut(line, room)} })
	var frame strings.Builder
	if s.drawn > 0 {
		fmt.Fprintf(&frame, "\r\x1b[%dA", s.drawn)
	}
	// With wrapping off, a row that is still too wide cannot take a second line.
	frame.WriteString("\x1b[?7l")
	for _, line := range lines {
		frame.WriteString("\x1b[K" + line + "\n")
	}
	fmt.Fprint(s.Out, frame.String()+"\x1b[J\x1b[?7h")
	s.drawn = len(lines)
}

func (s *Screen) print(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(s.Out, line)
	}
}

// fitter turns a row's last cell, which starts at a column and has room to the right, into lines.
type fitter func(line string, column, room int) []string

func (s *Screen) layout(indent, gap int, rows [][]Cell, fit fitter) (lines []string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			widths[i] = max(widths[i], width(text.Line(cell.Text)))
		}
	}
	for _, row := range rows {
		line, column := strings.Repeat(" ", indent), indent
		if s.flows(indent, gap, widths, len(row)-1) {
			lines = append(lines, s.flow(indent, gap, row, fit)...)
			continue
		}
		for i, cell := range row[:len(row)-1] {
			clean := text.Line(cell.Text)
			line += s.paint(cell.Style, clean) + strings.Repeat(" ", widths[i]-width(clean)+gap)
			column += widths[i] + gap
		}
		last := row[len(row)-1]
		for i, part := range fit(text.Line(last.Text), column, s.Width-column) {
			margin := len(part) - len(strings.TrimLeft(part, " "))
			if i > 0 {
				line = part[:margin]
			}
			lines = append(lines, strings.TrimRight(line+s.paint(last.Style, part[margin:]), " "))
		}
	}
	return lines
}

// flows reports whether the first columns alone are too wide, as with long names.
func (s *Screen) flows(indent, gap int, widths map[int]int, columns int) bool {
	for i := range columns {
		indent += widths[i] + gap
	}
	return s.Width > 0 && indent-gap > s.Width
}

// flow gives up on columns, and prints a row as running text.
func (s *Screen) flow(indent, gap int, row []Cell, fit fitter) (lines []string) {
	var words []string
	for _, cell := range row {
		words = append(words, text.Line(cell.Text))
	}
	for i, part := range fit(strings.TrimSpace(strings.Join(words, strings.Repeat(" ", gap))), indent+2, s.Width-indent-2) {
		if i == 0 {
			part = strings.Repeat(" ", indent) + part
		}
		lines = append(lines, part)
	}
	return lines
}

// wrap breaks between words, and in one that is wider than the screen. Where the columns before it leave too little room, the text starts on a line of its own.
func (s *Screen) wrap(line string, column, room int) (lines []string) {
	const leastRoom, hanging = 24, 6
	if s.Width == 0 || width(line) <= room {
		return []string{line}
	}
	words := strings.Fields(line)
	if len(words) == 0 {
		return []string{""}
	}
	if longest := slices.MaxFunc(words, func(a, b string) int { return width(a) - width(b) }); column > hanging && (room < leastRoom || width(longest) > room) {
		lines, column, room = []string{""}, hanging, s.Width-hanging
	}
	current := ""
	flush := func() {
		if len(lines) > 0 {
			current = strings.Repeat(" ", column) + current
		}
		lines, current = append(lines, current), ""
	}
	for _, word := range words {
		for part := range slices.Chunk([]rune(word), max(room, 1)) {
			if current != "" && width(current)+1+len(part) > room {
				flush()
			}
			current = strings.TrimPrefix(current+" "+string(part), " ")
		}
	}
	flush()
	return lines
}

func width(s string) int { return utf8.RuneCountInString(s) }

func cut(line string, room int) string {
	if runes := []rune(line); len(runes) > room {
		return string(runes[:max(room-1, 0)]) + "…"
	}
	return line
}

// Bar returns a progress bar.
func Bar(done, total int) string {
	const length = 12
	filled := length
	if total > 0 {
		filled = min(max(length*done/total, 0), length)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", length-filled)
}
