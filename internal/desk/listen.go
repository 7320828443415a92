package desk

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

const (
	loopback = "127.0.0.1"
	// usualPort is tried by a desk that has never run.
	usualPort = 7411
)

func parsePublic(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	u, err := url.Parse(strings.ToLower(address))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, diag.Errorf(diag.Usage, "%q cannot be the desk's public address", address).
			WithHint("give a scheme and a host with no path, such as https://desk.example.org")
	}
	// Browsers leave a scheme's own port out of Host and Origin.
	ownPort := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, ownPort)}, nil
}

// socket is where the options ask the desk to listen, or nil if they leave that open.
func (o Options) socket(public *url.URL) (*net.TCPAddr, error) {
	if o.Port != nil && (*o.Port < 0 || *o.Port > 65535) {
		return nil, diag.Errorf(diag.Usage, "%d is not a port", *o.Port).
			WithHint("give a number up to 65535, or 0 for any that is free")
	}
	if o.Port != nil {
		return onLoopback(*o.Port), nil
	}
	if o.Listen == "" {
		return nil, nil
	}
	socket, err := net.ResolveTCPAddr("tcp", o.Listen)
	if err != nil {
		return nil, diag.Errorf(diag.Usage, "%q is no address to listen on", o.Listen).
			WithHint("give HOST:PORT, such as 127.0.0.1:7411, or :7411 for all of this machine's addresses")
	}
	if !socket.IP.IsLoopback() && (public == nil || public.Scheme != "https") {
		return nil, diag.Errorf(diag.Usage, "other machines can reach %s, so the desk needs an https address", o.Listen).
			WithHint("put a proxy with TLS before it, and add --public-url https://HOST")
	}
	return socket, nil
}

func onLoopback(port int) *net.TCPAddr { return &net.TCPAddr{IP: net.ParseIP(loopback), Port: port} }

// listen opens a socket. For nil it tries the port of the last run, and then any.
func listen(socket *net.TCPAddr, lastPort int) (net.Listener, error) {
	if socket == nil {
		if listener, err := listen(onLoopback(cmp.Or(lastPort, usualPort)), 0); err == nil {
			return listener, nil
		}
		socket = onLoopback(0)
	}
	listener, err := net.ListenTCP("tcp", socket)
	if err != nil {
		return nil, diag.Errorf(diag.StorageUnavailable, "cannot listen on port %d: %v", socket.Port, errors.Unwrap(err)).
			WithHint("a desk may be running there already; stop it, or choose another --port or --listen")
	}
	return listener, nil
}

func (s *Server) socket() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Port is the port on which the desk listens.
func (s *Server) Port() int { return s.socket().Port }

func localAddress(port int) string { return "http://" + onLoopback(port).String() }

// Address is where colleagues reach the desk.
func (s *Server) Address() string {
	if s.public != nil {
		return s.public.String()
	}
	return "http://" + s.socket().String()
}

// Hosted reports whether the desk runs as a service. It then has no owner, since a link in its log would let in
// whoever reads that.
func (s *Server) Hosted() bool {
	return s.public != nil && (s.follower != nil || !s.socket().IP.IsLoopback())
}

// Link lets the owner in, for as long as this desk runs. That of a hosted desk lets nobody in.
func (s *Server) Link() string {
	if s.Hosted() {
		return s.Address() + "/"
	}
	return "http://" + s.socket().String() + "/?token=" + s.token
}

// origins are the addresses that the desk answers to.
func (s *Server) origins() []url.URL {
	hosts := []string{loopback, "localhost"}
	if s.socket().IP.IsLoopback() {
		hosts = append(hosts, s.socket().IP.String())
	}
	var all []url.URL
	for _, host := range hosts {
		withPort := net.JoinHostPort(host, strconv.Itoa(s.Port()))
		all = append(all, url.URL{Scheme: "http", Host: strings.TrimSuffix(withPort, ":80")})
	}
	if s.public != nil {
		all = append(all, *s.public)
	}
	return all
}

// PassLink is the link for a pass's token, at the address where the desk last ran.
// shared is false if only this machine can open it.
func PassLink(ctx context.Context, t *tenant.Tenant, token string) (link string, shared bool, err error) {
	book, err := pass.Read(ctx, t)
	if err != nil {
		return "", false, err
	}
	local := localAddress(cmp.Or(book.Port, usualPort))
	address := cmp.Or(book.Address, local)
	return address + "/?token=" + token, address != local, nil
}
