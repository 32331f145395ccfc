# The relay for Perl, and for Go, whose image has only the modules of perl-base. ../launch.sh has its contract.
# Each call is one connection, so only its two heads are read.

use strict;
use warnings;

use Fcntl  qw(F_SETFL O_NONBLOCK);
use Socket qw(:DEFAULT IPPROTO_TCP TCP_NODELAY inet_pton pack_sockaddr_in6);

my $OWN_REQUEST   = qr{\A(GET /health|POST /v2/specialize) };
my $NOT_PASSED_ON = qr/^(host|connection|keep-alive|x-sless-(probe|invoker|call|path|cors|content-type)):.*\n/im;
my $LONGEST_HEAD  = 256 * 1024;
my $ROUTER_PAUSE  = 0.002;

my ($host, $port, $probe_key, $report);
# The open sockets by descriptor. Each has its `unsent` bytes, its `head` while that is being read, and maybe a `peer`.
# Nothing is sent to one while bytes of its upload are `awaited`.
my %ends;

sub header {
    my ($head, $name) = @_;
    return $head =~ /^$name: *(.*)\r$/im ? "$1" : undef;
}

sub answer {
    my ($status, $body) = (@_, '');
    return "HTTP/1.1 $status\r\nconnection: close\r\ncontent-length: " . length($body) . "\r\n\r\n$body";
}

# The answer to a request that is not for the server.
sub own_answer {
    my ($head) = @_;
    my $offered = header($head, 'x-sless-probe') // '';
    return answer('200 OK', $report) if length $offered == length $probe_key && !unpack '%32C*', $offered ^ $probe_key;
    if (index(lc $head, $ENV{SLESS_CALL_MARK}) >= 0) {
        return $port ? undef : answer('500 Internal Server Error', 'Internal Server Error');
    }
    return answer($head =~ $OWN_REQUEST && !header($head, 'x-sless-call') ? '200 OK' : '421 Misdirected Request');
}

sub decoded { return $_[0] =~ s/%([\da-f]{2})/chr hex $1/geir }

# Undoes what the hops between the caller and the function did to a request.
sub request_head {
    my ($head)     = @_;
    my $spelled    = header($head, 'x-sless-path') // '';
    my $type       = header($head, 'x-sless-content-type');
    my $caller     = (header($head, 'x-forwarded-host') // header($head, 'host') // '') =~ s/,.*//r;
    my $connection = header($head, 'upgrade') ? 'upgrade' : 'close';
    my ($path) = ($head =~ / ([^ ?]+)/, ' ');
    $head =~ s/ [^ ?]+/ $spelled/ if $spelled !~ /[\s?#]/ && decoded($spelled) eq decoded($path);
    $head =~ s/$NOT_PASSED_ON//g;
    $head =~ s/^x-sless-cors-(?=access-control-)//gim;
    $head =~ s/^content-type:.*\n//gim if defined $type;
    $head .= "content-type: $type\r\n" if length $type;
    return "${head}host: $caller\r\nconnection: $connection\r\n\r\n";
}

sub response_head {
    my ($head, $wraps_cors) = @_;
    return "$head\r\n" if $head =~ /\A\S+ 1/;
    $head =~ s/^(connection|keep-alive):.*\n//gim;
    $head =~ s/^(?=access-control-)/x-sless-cors-/gim if $wraps_cors;
    return "${head}connection: close\r\n\r\n";
}

sub add_end {
    my ($socket, %more) = @_;
    fcntl $socket, F_SETFL, O_NONBLOCK;
    setsockopt $socket, IPPROTO_TCP, TCP_NODELAY, 1;
    return $ends{ fileno $socket } = { socket => $socket, unsent => '', head => '', awaited => 0, %more };
}

sub begin_call {
    my ($client, $head) = @_;
    my $own = own_answer($head);
    return $client->{unsent} = $own if $own;
    $client->{awaited} = header($head, 'content-length') // 0 if $ENV{SLESS_HOLDS_ANSWERS};
    syswrite $client->{socket}, "HTTP/1.1 100 Continue\r\n\r\n" if $client->{awaited} > 0 && header($head, 'expect');
    my $is_v6 = $host =~ /:/;
    socket my $socket, $is_v6 ? AF_INET6 : AF_INET, SOCK_STREAM, 0 or return finish($client);
    my %server = (is_server => 1, wraps_cors => defined header($head, 'x-sless-cors'), unsent => request_head($head));
    $client->{peer} = add_end($socket, %server, peer => $client);
    connect $socket, $is_v6 ? pack_sockaddr_in6($port, inet_pton(AF_INET6, $host)) : pack_sockaddr_in($port, inet_aton($host));
}

sub finish {
    my ($end) = @_;
    my $peer = delete $end->{peer};
    delete $ends{ fileno $end->{socket} };
    close $end->{socket};
    return unless $peer;
    delete $peer->{peer};
    # The rest of an upload is still read, since closing on it could destroy the answer.
    return finish($peer) unless $end->{is_server};
    shutdown $peer->{socket}, SHUT_WR unless length $peer->{unsent};
}

sub receive {
    my ($end) = @_;
    sysread $end->{socket}, my $bytes, 65536 or return finish($end);
    while (defined $end->{head}) {
        (my $head, $bytes) = split /(?<=\r\n)\r\n/, delete($end->{head}) . $bytes, 2;
        return length($end->{head} = $head // '') > $LONGEST_HEAD && finish($end) unless defined $bytes;
        if ($end->{is_server}) {
            $end->{peer}{unsent} .= response_head($head, $end->{wraps_cors});
            $end->{head} = '' if $head =~ /\A\S+ 10[^1]/;
        }
        else { begin_call($end, $head) }
    }
    select undef, undef, undef, $ROUTER_PAUSE if $end->{awaited} > 0 && length($bytes) >= $end->{awaited};
    $end->{awaited} -= length $bytes;
    $end->{peer}{unsent} .= $bytes if $end->{peer};
}

sub transmit {
    my ($end) = @_;
    my $count = syswrite $end->{socket}, $end->{unsent};
    return $end->{is_server} ? $end->{unsent} = '' : finish($end) unless defined $count || $!{EAGAIN};
    substr $end->{unsent}, 0, $count // 0, '';
    shutdown $end->{socket}, SHUT_WR unless $end->{peer} || length $end->{unsent};
}

sub listen_at {
    my ($place) = @_;
    my $is_port = $place =~ /\A\d+\z/;
    socket my $socket, $is_port ? AF_INET : AF_UNIX, SOCK_STREAM, 0 or die "socket: $!\n";
    setsockopt $socket, SOL_SOCKET, SO_REUSEADDR, 1;
    bind $socket, $is_port ? pack_sockaddr_in($place, INADDR_ANY) : pack_sockaddr_un($place) or die "bind: $!\n";
    listen $socket, 4096 or die "listen: $!\n";
    return $socket;
}

$SIG{PIPE} = 'IGNORE';
$| = 1;
my $listener = listen_at($ARGV[0]);
print "listening\n";
accept my $first, $listener or die "accept: $!\n";
print "called\n";
($host, $port, $probe_key, $report) = split / /, readline(STDIN) // exit(1), 4;
add_end($first);

while (1) {
    my ($readable, $writable) = ('', '');
    vec($readable, fileno $listener, 1) = 1;
    while (my ($descriptor, $end) = each %ends) {
        # An end is read only when its peer has passed on the last bytes, or is holding them.
        vec($readable, $descriptor, 1) = !($end->{peer} && length $end->{peer}{unsent} && $end->{peer}{awaited} <= 0);
        vec($writable, $descriptor, 1) = $end->{unsent} ne q{} && $end->{awaited} <= 0;
    }
    next if select($readable, $writable, undef, undef) < 0;
    for my $end (values %{ {%ends} }) {
        my $descriptor = fileno($end->{socket}) // next;
        receive($end)  if vec $readable, $descriptor, 1;
        transmit($end) if vec($writable, $descriptor, 1) && defined fileno $end->{socket};
    }
    if (vec($readable, fileno $listener, 1) && accept my $client, $listener) { add_end($client) }
}
