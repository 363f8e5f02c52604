package option

// The settings for how jobs run and show.
const (
	Cat        Name = "Cat"
	JUnit      Name = "JUnit"
	LineBuffer Name = "LineBuffer"
	MemFree    Name = "MemFree"
)
