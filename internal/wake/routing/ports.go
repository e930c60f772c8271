package routing

import (
	"errors"
	"hash/fnv"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// portRests is how long a port is kept from other Services, because a proxy that lags still sends the old one's requests
// there. It is longer than the waker's own guard against that.
const portRests = 5 * time.Minute

var errNoPort = errors.New("the waker has too few ports left")

// servicePort is one port of one Service.
type servicePort struct {
	frontdoor.Name
	port string
}

// ports gives each port of a Service a port of the waker.
type ports struct {
	byNumber map[int32]portUse
	numberOf map[servicePort]int32
	// heldBy has, by namespace, the numbers that it has, or that may still be resting.
	heldBy map[string]sets.Set[int32]
}

type portUse struct {
	by servicePort
	// freed is zero while a slice has the port.
	freed time.Time
}

func (u portUse) hasRested(now time.Time) bool {
	return !u.freed.IsZero() && now.Sub(u.freed) >= portRests
}

func newPorts() *ports {
	return &ports{byNumber: map[int32]portUse{}, numberOf: map[servicePort]int32{}, heldBy: map[string]sets.Set[int32]{}}
}

// offerAll returns a port for each of a Service's, or none. So a Service that is over its namespace's limit takes nothing.
func (p *ports) offerAll(name frontdoor.Name, portNames []string, now time.Time) (numbers []int32, _ error) {
	held := p.held(name.Namespace, now)
	needed := held.Len()
	for _, port := range portNames {
		if last, hasHadOne := p.numberOf[servicePort{name, port}]; !hasHadOne || !held.Has(last) {
			needed++
		}
	}
	if needed > frontdoor.MostPortsOfANamespace {
		return nil, errNoPort
	}
	for _, port := range portNames {
		number, err := p.offer(servicePort{name, port}, now)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

// held returns the ports that a namespace keeps from the others. Those that rest count too, or it could take them all by renaming
// its ports.
func (p *ports) held(namespace string, now time.Time) sets.Set[int32] {
	maps.DeleteFunc(p.heldBy[namespace], func(number int32, _ sets.Empty) bool { return p.byNumber[number].hasRested(now) })
	return p.heldBy[namespace]
}

// offer returns the port that this Service has or had last, if it can. Otherwise the search begins at a number that follows
// from the name, so that a Service mostly has the same port after a restart too. The port only rests until it is claimed,
// so none is lost to a slice that could not be written.
func (p *ports) offer(by servicePort, now time.Time) (int32, error) {
	last, hasHadOne := p.numberOf[by]
	if hasHadOne && p.byNumber[last].freed.IsZero() {
		return last, nil
	}
	defer p.free(by, now)
	if hasHadOne && p.claim(last, by, now) {
		return last, nil
	}
	const count = frontdoor.LastPort - frontdoor.FirstPort + 1
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(by.String() + ":" + by.port))
	for i := range uint32(count) {
		if number := frontdoor.FirstPort + int32((hash.Sum32()%count+i)%count); p.claim(number, by, now) {
			return number, nil
		}
	}
	return 0, errNoPort
}

// claim takes one particular port, unless another Service has it or has just had it, or the namespace has its share.
func (p *ports) claim(number int32, by servicePort, now time.Time) bool {
	use, isKnown := p.byNumber[number]
	isAvailable := !isKnown || use.by == by || use.hasRested(now)
	if !isAvailable || number < frontdoor.FirstPort || number > frontdoor.LastPort {
		return false
	}
	if held := p.held(by.Namespace, now); held.Len() >= frontdoor.MostPortsOfANamespace && !held.Has(number) {
		return false
	}
	if isKnown && p.numberOf[use.by] == number {
		delete(p.numberOf, use.by)
	}
	if p.heldBy[use.by.Namespace].Delete(number).Len() == 0 {
		delete(p.heldBy, use.by.Namespace)
	}
	if p.heldBy[by.Namespace] == nil {
		p.heldBy[by.Namespace] = sets.New[int32]()
	}
	p.heldBy[by.Namespace].Insert(number)
	p.byNumber[number], p.numberOf[by] = portUse{by: by}, number
	return true
}

func (p *ports) free(by servicePort, now time.Time) {
	if number, ok := p.numberOf[by]; ok && p.byNumber[number].freed.IsZero() {
		p.byNumber[number] = portUse{by: by, freed: now}
	}
}
