package materialize

import (
	"fmt"

	"orchestrator/dag"
)

const liftProtection = "to give up its rows, set protected=false (protected: false in SQLX) on the model for one run"

// settleProtection decides whether the table is protected. The ledger outranks a definition that has
// merely lost the setting: only an explicit false lifts protection.
func (b *build) settleProtection() error {
	marked := b.record.Protected && b.Model.Config.Protected != dag.No
	b.protected = marked || b.Model.Protected()
	keepsHistory := b.record.kind == dag.Snapshot || b.record.kind == dag.DailySnapshot || b.record.kind == dag.Aggregate
	switch {
	case marked && (b.table == nil || b.table.Kind != dag.Table):
		return fmt.Errorf("the protected table %s has vanished, and building it again would start its history afresh: restore it, or, %s",
			b.target, liftProtection)
	case marked && (!b.Model.Kind.KeepsState() || keepsHistory && b.record.kind != b.Model.Kind):
		return fmt.Errorf("%s is a protected %s table, and the model is now of the kind %s: change it back, or, %s",
			b.target, b.record.kind, b.Model.Kind, liftProtection)
	case b.protected && b.refresh && b.table != nil:
		b.notice("%s is protected, so the full refresh leaves its rows and only adds to them; %s", b.target, liftProtection)
	}
	b.refresh = b.refresh && !b.protected
	return nil
}

// checkProtection refuses steps that would lose rows of a protected table.
func (b *build) checkProtection(steps []Step) error {
	for _, step := range steps {
		if b.protected && step.Destroys > ReplacesRows {
			return fmt.Errorf("%s is protected, and this build would %s: %s", b.target, step.Purpose, liftProtection)
		}
	}
	return nil
}

// markProtection brings the ledger's mark into line with the model.
func (b *build) markProtection() {
	if b.record.Protected && (!b.protected || b.record.kind != b.Model.Kind) {
		b.add(b.forget(entryProtected))
		b.record.Protected = false
	}
	if b.protected && !b.record.Protected {
		b.add(b.remember(entryProtected, "", string(b.Model.Kind)))
		b.record.Protected, b.record.kind = true, b.Model.Kind
	}
}
