# What the runtime loads in place of the user's files, which follow it as data.
# It always loads: if the user's code does not, it keeps the reason for the probe.

package Sless::Adapter;

use strict;
use warnings;

use Digest::SHA    qw(sha256);
use File::Basename qw(dirname);
use File::Glob     qw(bsd_glob);
use File::Path     qw(make_path);
use File::Temp     qw(tempdir);
use IO::Handle;
use JSON::PP     ();
use MIME::Base64 qw(decode_base64);

my $SETTINGS_KEY       = 'sless.json';
my $PROBE_HEADER       = 'x-sless-probe';
my $INVOKER_HEADER     = 'x-sless-invoker';
my $LONGEST_ERROR      = 500;
my $MAX_MESSAGE_LENGTH = 2000;
my $SYNTAX_ERROR       = qr/syntax error|Global symbol|Missing right|Unmatched|not terminated|string terminator|^Bareword/;

sub bytes_of {
    utf8::encode(my $bytes = shift);
    return $bytes;
}

sub read_json {
    my ($handle) = @_;
    local $/;
    return JSON::PP::decode_json(scalar readline $handle);
}

# Only the function's own Secrets are mounted, so any match is ours.
sub read_settings {
    my $secrets = $ENV{SLESS_SECRETS_DIR} || '/secrets';
    for my $path (bsd_glob("\Q$secrets\E/*/*/$SETTINGS_KEY")) {
        open my $file, '<:raw', $path or next;
        my $settings = eval { read_json($file) };
        return $settings if ref $settings eq 'HASH' && ($settings->{format} // '') eq '1';
    }
    die "No Secret under $secrets holds $SETTINGS_KEY. Deploy the function again.\n";
}

# As real files they keep their names, their line numbers and their neighbours.
sub unpack_files {
    my $root = tempdir('function-XXXXXX', TMPDIR => 1);
    for my $file (@{ read_json(\*DATA) }) {
        my $path = "$root/" . bytes_of($file->{path});
        make_path(dirname($path));
        open my $output, '>:raw', $path or die "Cannot write $path: $!\n";
        print {$output} decode_base64($file->{content});
        close $output or die "Cannot write $path: $!\n";
        chmod 0755, $path if $file->{executable};
    }
    return $root;
}

# Answers with the handler, or else with nothing and the reason.
sub load {
    my ($root, $entrypoint) = @_;
    chdir $root or die "Cannot enter $root: $!\n";
    unshift @INC, "$root/lib", $root;
    my $died_at = '';
    my $handler = do {
        # A message that ends in a newline does not say where it came from.
        local $SIG{__DIE__} = sub { $died_at = sprintf ' at %s line %d', (caller)[1, 2] };
        package main;
        do("$root/" . Sless::Adapter::bytes_of($entrypoint));
    };
    if (my $error = $@) {
        warn $error;
        return (undef, diagnose($root, "$error", $died_at));
    }
    return $handler if ref $handler eq 'CODE';
    my $advice = 'The file must end by returning a sub, as in: return sub { "Hello" };';
    return (undef, { kind => 'entrypoint', file => $entrypoint, message => $advice });
}

sub diagnose {
    my ($root, $error, $died_at) = @_;
    my ($file, $line) = "$error$died_at" =~ m{ at \Q$root\E/(.+?) line (\d+)};
    my ($kind, $message) = ($error =~ $SYNTAX_ERROR ? 'syntax' : 'exception', $error);
    if (my ($path) = $error =~ /^Can't locate (\S+)\.pm in \@INC/) {
        my $module = $path =~ s{/}{::}gr;
        ($kind, $message) = ('dependency', "Cannot find the module $module. Perl has no builder: add it as lib/$path.pm.");
    }
    $message =~ s{\Q$root\E/|\s+\z}{}g;
    utf8::decode($_) for grep { defined } $message, $file;
    my %place = defined $file ? (file => $file, line => 0 + $line) : ();
    return { kind => $kind, message => substr($message, 0, $MAX_MESSAGE_LENGTH), %place };
}

# The keywords are those of the runtime's Dancer2 application.
sub respond {
    my ($status, $type, $body) = @_;
    App::Fission::Perl::status($status);
    App::Fission::Perl::content_type($type);
    return $body;
}

# `use Dancer2` gives a package an application of its own, which the runtime never calls. Keywords such as
# redirect, halt and cookie act on that application, so it shares the runtime's call while this object lives.
package Sless::SharedCall {
    sub new {
        my ($class) = @_;
        my $runtime = App::Fission::Perl::app();
        my @others  = grep { $_ != $runtime } @{ Dancer2->runner->apps };
        for my $app (@others) {
            $app->set_request($runtime->request);
            $app->set_response($runtime->response);
            $app->set_with_return($runtime->with_return);
        }
        return bless \@others, $class;
    }

    # Those keywords leave the handler without returning, so only a destructor is sure to run.
    sub DESTROY {
        my ($apps) = @_;
        for my $app (@$apps) {
            $app->cleanup;
            $app->clear_with_return;
        }
    }
}

# Fission's internal router strips CORS headers, so they cross it behind a prefix if the gateway asks for that.
package Sless::Cors {
    sub carry {
        my ($class, $request) = @_;
        return unless delete $request->env->{HTTP_X_SLESS_CORS};
        if (my $method = delete $request->env->{HTTP_X_SLESS_CORS_ACCESS_CONTROL_REQUEST_METHOD}) {
            $request->env->{HTTP_ACCESS_CONTROL_REQUEST_METHOD} = $method;
            $request->headers->header('Access-Control-Request-Method' => $method);
        }
        $request->headers->remove_header('X-Sless-Cors', 'X-Sless-Cors-Access-Control-Request-Method');
        return bless { headers => App::Fission::Perl::app()->response->headers }, $class;
    }

    sub DESTROY {
        my $headers = shift->{headers};
        for my $name (grep { /^access-control-/i } $headers->header_field_names) {
            $headers->header("X-Sless-Cors-$name" => [ $headers->remove_header($name) ]);
        }
    }
}

# Marks where a call's output begins and ends, since Perl takes one call at a time. src/languages/adapter.ts has the format.
package Sless::Marks {
    my ($tag, %streams, %hosts_processes);

    sub start {
        my ($settings) = @_;
        $tag = "\x1e[v" . ($settings->{number} // '') . "/$settings->{version}";
        # These are copies, which the code cannot close or give a layer.
        open $streams{out}, '>&', \*STDOUT or die "Cannot copy STDOUT: $!\n";
        open $streams{err}, '>&', \*STDERR or die "Cannot copy STDERR: $!\n";
        %hosts_processes = map { $_ => 1 } other_processes();
        syswrite $streams{out}, "$tag]\n";
    }

    # The call lasts while this object lives.
    sub begin {
        my ($class, $request_id) = @_;
        return unless $tag;
        # A process that an earlier call left running may print at any time.
        my $is_alone = !grep { !$hosts_processes{$_} } other_processes();
        my $id       = $is_alone && ($request_id // '') =~ /\A[!-\\^-~]{1,200}\z/ ? $request_id : '-';
        mark("$id begins");
        return bless { id => $id, process => $$ }, $class;
    }

    sub DESTROY {
        my ($call) = @_;
        return if $call->{process} != $$;
        $_->flush for \*STDOUT, \*STDERR;
        mark("$call->{id} ends");
    }

    sub mark {
        my ($text) = @_;
        syswrite $streams{$_}, "$tag $_ $text]\n" for qw(out err);
    }

    # The running children of this process. In a sandbox or a pod, the first process takes in the orphans.
    sub other_processes {
        my @children = map { split ' ', text_of("/proc/$_/task/$_/children") } getppid == 1 ? (1, $$) : $$;
        return grep { $_ != $$ && text_of("/proc/$_/stat") =~ /\) [^Z][^)]*\z/ } @children;
    }

    sub text_of {
        open my $file, '<', shift or return '';
        local $/;
        return readline($file) // '';
    }
}

# A log is a pipe, for which Perl would hold output back.
STDOUT->autoflush(1);
my $settings = read_settings();
my $is_private_host = defined delete $ENV{SLESS_PRIVATE_HOST};
Sless::Marks::start($settings) if ($settings->{env}{SLESS_LOG_IDS} // '') ne 'off';
$ENV{$_} = bytes_of($settings->{env}{$_}) for keys %{ $settings->{env} };
my ($handler, $load_error) = load(unpack_files(), $settings->{entrypoint});

sub is_same_key {
    my ($offered, $key) = @_;
    # Comparing digests takes a time that says nothing about the key.
    return $key && sha256(bytes_of($offered // '')) eq sha256($key);
}

# Only the invoker is told. It proves itself with a key, unless the host says that nobody else can reach it.
sub tell_thrown {
    my ($error, $keys) = @_;
    return unless $is_private_host || grep { is_same_key($_, $settings->{invokerKey}) } split /,/, $keys // '';
    my $cause = substr "$error" =~ s/\s+\z//r, 0, $LONGEST_ERROR;
    utf8::encode($cause) if utf8::is_utf8($cause);
    $cause =~ s/([^A-Za-z0-9])/sprintf '%%%02X', ord $1/ge;
    App::Fission::Perl::app()->response->headers->header('X-Sless-Thrown' => $cause);
}

return sub {
    my ($request) = @_;
    if (is_same_key(scalar $request->header($PROBE_HEADER), $settings->{probeKey})) {
        my %answer = (version => $settings->{version}, $load_error ? (error => $load_error) : ());
        return respond(200, 'application/json', JSON::PP->new->ascii->encode(\%answer));
    }
    # Fission's router cuts off an answer that beats its last read of the request's body.
    select undef, undef, undef, 0.002 if !$is_private_host && $request->env->{CONTENT_LENGTH};
    my $keys = delete $request->env->{HTTP_X_SLESS_INVOKER};
    $request->headers->remove_header($INVOKER_HEADER);
    my $marks  = ($is_private_host || $keys) && Sless::Marks->begin(scalar $request->header('x-request-id'));
    my $cors   = Sless::Cors->carry($request);
    my $shared = Sless::SharedCall->new;
    my $body;
    return $body // '' if $handler && eval { $body = $handler->($request); 1 };
    my $error = $handler ? $@ : bytes_of("The function did not load: $load_error->{message}\n");
    warn $error;
    tell_thrown($error, $keys);
    return respond(500, 'text/plain', 'Internal Server Error');
};
