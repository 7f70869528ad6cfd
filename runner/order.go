package runner

import (
	"slices"
	"time"

	"orchestrator/dag"
)

// task is a node's place in a run's order. Every node of the graph has one, so that order and failure
// pass through those that are not selected; these have no slot and finish at once.
type task struct {
	model *dag.Model
	// slot is the node's place in the run's results, or -1.
	slot    int
	next    []*task
	waiting int
	// weight is how long it and all that must follow it are expected to take.
	weight time.Duration
	// blocker names the failure that keeps it from running.
	blocker string
}

// usualDuration stands in for a node's duration when the history has none.
const usualDuration = 10 * time.Millisecond

// order links the tasks of a run. slots gives each selected node's place in the results.
func order(g *dag.Graph, command Command, slots map[*dag.Model]int, durations map[string]time.Duration) []task {
	tasks := make([]task, len(g.Models))
	link := func(before, after *dag.Model) {
		tasks[before.Index].next = append(tasks[before.Index].next, &tasks[after.Index])
		tasks[after.Index].waiting++
	}
	for i, m := range g.Models {
		slot, selected := slots[m]
		if tasks[i].model, tasks[i].slot = m, slot; !selected {
			tasks[i].slot = -1
		}
		switch subject := g.ByID(m.Config.Test.Subject); {
		case command == Verify:
		case command == Build && selected && m.Kind == dag.UnitTest && subject != nil:
			// A unit test guards its model, so it takes that model's place after the parents.
			for _, parent := range subject.Parents {
				link(parent, m)
			}
			link(m, subject)
		default:
			for _, parent := range m.Parents {
				link(parent, m)
			}
			if command == Build && selected && m.Config.Test.Blocks {
				for _, gated := range gatedBy(m) {
					link(m, gated)
				}
			}
		}
	}
	var weigh func(t *task) time.Duration
	weigh = func(t *task) time.Duration {
		if t.weight == 0 {
			for _, next := range t.next {
				t.weight = max(t.weight, weigh(next))
			}
			if t.weight++; t.slot >= 0 {
				t.weight += max(durations[t.model.ID], usualDuration)
			}
		}
		return t.weight
	}
	for i := range slices.Backward(tasks) {
		weigh(&tasks[i])
	}
	return tasks
}

// gatedBy lists the first nodes, other than tests, that descend from everything that a test checks.
func gatedBy(test *dag.Model) (gated []*dag.Model) {
	if len(test.Parents) == 1 {
		return slices.DeleteFunc(slices.Clone(test.Parents[0].Children), (*dag.Model).IsTest)
	}
	// ancestors counts how many of the test's parents, taken in turn, a node has been found below.
	ancestors := map[*dag.Model]int{}
	for i, parent := range test.Parents {
		seen := map[*dag.Model]bool{}
		for stack := slices.Clone(parent.Children); len(stack) > 0; {
			m := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; seen[m] || m.IsTest() {
				continue
			}
			if seen[m] = true; ancestors[m] == i {
				ancestors[m]++
			}
			stack = append(stack, m.Children...)
		}
	}
	belowAll := func(m *dag.Model) bool { return ancestors[m] == len(test.Parents) }
	for m := range ancestors {
		if belowAll(m) && !slices.ContainsFunc(m.Parents, belowAll) {
			gated = append(gated, m)
		}
	}
	return gated
}

// readyTasks is a heap that gives the longest remaining path first, and else the graph's order.
type readyTasks []*task

func (r readyTasks) Len() int      { return len(r) }
func (r readyTasks) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (r readyTasks) Less(i, j int) bool {
	return r[i].weight > r[j].weight || r[i].weight == r[j].weight && r[i].slot < r[j].slot
}
func (r *readyTasks) Push(t any) { *r = append(*r, t.(*task)) } //nolint:forcetypeassert // Only tasks are pushed.
func (r *readyTasks) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}
