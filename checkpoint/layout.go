package checkpoint

// Layout says by meaning what a step of a pipeline or script stores, so that an edited job can keep what still fits.
// All its texts are in spellings that never change.
type Layout struct {
	// Kind names the operator, such as "aggregate".
	Kind string `json:"kind"`
	// Keys holds the expressions that the step's state is kept by.
	Keys   []string `json:"keys,omitempty"`
	Window string   `json:"window,omitempty"`
	// Settings holds whatever else gives the state its meaning.
	Settings []string   `json:"settings,omitempty"`
	Lists    []SlotList `json:"lists,omitempty"`
	// Feed is a digest of all that leads to a step over changing rows, and empty over rows that are only added.
	Feed string `json:"feed,omitempty"`
	// FromFormat1 says that the state began in format 1, so that some of it may still have that form.
	FromFormat1 bool `json:"fromFormat1,omitempty"`
}

// SlotList numbers the aggregates of a step, or the columns of the rows that it stores.
type SlotList struct {
	// Name says what one slot holds, such as "aggregate".
	Name  string `json:"name"`
	Slots []Slot `json:"slots,omitempty"`
	// Next is the lowest number that was never given out. Stored values may outlive their slot, so none is used twice.
	Next int `json:"next"`
}

// Slot is the number under which an aggregate or a column is stored.
type Slot struct {
	Number  int    `json:"number"`
	Meaning string `json:"meaning"`
}

// List returns the list of that name, which is empty if there is none.
func (l *Layout) List(name string) SlotList {
	for _, list := range l.Lists {
		if list.Name == name {
			return list
		}
	}
	return SlotList{Name: name}
}
