package chartfetch

import (
	"sync"
	"time"
)

// progress counts a run's downloads.
type progress struct {
	mutex       sync.Mutex
	report      func(done, total int)
	done, total int
}

// reminderInterval is how often a download that goes on is reported again, since a short run shows no progress.
const reminderInterval = 250 * time.Millisecond

func (p *progress) start() (finish func()) {
	if p.report == nil {
		return func() {}
	}
	p.add(0, 1)
	finished := make(chan struct{})
	var reminding sync.WaitGroup
	reminding.Go(func() {
		for {
			select {
			case <-finished:
				return
			case <-time.After(reminderInterval):
				p.add(0, 0)
			}
		}
	})
	return func() {
		close(finished)
		reminding.Wait()
		p.add(1, 0)
	}
}

func (p *progress) add(done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done, p.total = p.done+done, p.total+total
	p.report(p.done, p.total)
}
