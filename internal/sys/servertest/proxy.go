package servertest

import (
	"math"
	"net"
	"sync"
	"testing"
)

// Proxy is a line to a server that a test can cut at any byte.
type Proxy struct {
	// Address is HOST:PORT.
	Address string

	mu sync.Mutex
	// allowed is how many more bytes pass, in both directions together. passed counts those that did.
	allowed, passed int64
	open            map[net.Conn]bool
}

// NewProxy opens a line to the server at an address.
func NewProxy(t testing.TB, server string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Address: listener.Addr().String(), allowed: math.MaxInt64, open: map[net.Conn]bool{}}
	t.Cleanup(func() {
		listener.Close()
		p.CutAfter(0)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.connect(client, server)
		}
	}()
	return p
}

// CutAfter lets so many more bytes pass. Then all connections break, and new ones too, until Mend.
func (p *Proxy) CutAfter(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowed = bytes
	p.breakIfSpent()
}

// Mend lets everything pass again.
func (p *Proxy) Mend() { p.CutAfter(math.MaxInt64) }

// Passed counts the bytes so far. It tells a test over what span to spread its cuts.
func (p *Proxy) Passed() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.passed
}

func (p *Proxy) breakIfSpent() {
	if p.allowed > 0 {
		return
	}
	for conn := range p.open {
		conn.Close()
	}
	clear(p.open)
}

func (p *Proxy) connect(client net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		client.Close()
		return
	}
	p.mu.Lock()
	p.open[client], p.open[server] = true, true
	p.breakIfSpent()
	p.mu.Unlock()
	go p.copy(client, server)
	p.copy(server, client)
}

func (p *Proxy) copy(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		p.mu.Lock()
		passing := min(int64(n), p.allowed)
		p.allowed -= passing
		p.passed += passing
		p.mu.Unlock()
		_, writeErr := to.Write(buffer[:passing])
		p.mu.Lock()
		p.breakIfSpent()
		p.mu.Unlock()
		if readErr != nil || writeErr != nil || passing < int64(n) {
			return
		}
	}
}
