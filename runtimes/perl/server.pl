# A generic process until its control pipe names a function, which it then serves for life.

use strict;
use warnings;

use AnyEvent;
use IO::Handle;
use JSON::PP ();
use MIME::Base64 ();
use Twiggy::Server;

my $CONTROL_DESCRIPTOR = 3;
# Carries the cause of a 500 to the engine, which keeps it from the caller.
my $FAILURE_HEADER  = 'X-Sless-Runtime-Failure';
my $LONGEST_FAILURE = 2000;

my $handler = sub { 'No function is loaded yet.' };
my $failure;

# Functions written for Fission enter this package to reach Dancer2's keywords.
package App::Fission::Perl {
    use Dancer2;

    hook on_route_exception => sub { $failure = "The handler died: $_[1]" };
    any '/' => sub { $handler->(request) };
}

my $app = App::Fission::Perl->to_app;

# Subs are lexical because the function's own land in this package.
my $answer = sub {
    undef $failure;
    my $response = $app->(@_);
    if (defined $failure && ref $response eq 'ARRAY' && $response->[0] == 500) {
        utf8::encode(my $cause = substr $failure, 0, $LONGEST_FAILURE);
        push @{ $response->[1] }, $FAILURE_HEADER => MIME::Base64::encode_base64($cause, '');
    }
    return $response;
};

open my $control, '+<&=', $CONTROL_DESCRIPTOR or die "There is no control pipe: $!\n";
my $report = sub { syswrite $control, JSON::PP::encode_json({@_}) . "\n" };

my $load = sub {
    my ($order) = @_;
    while (my ($name, $value) = each %{ $order->{env} }) {
        utf8::encode($value);
        $ENV{$name} = $value;
    }
    utf8::encode(my $path = $order->{path});
    die "Perl takes one file, not an archive, in an Environment of version 1.\n" if -d $path;
    $handler = require $path;
    die "The file must end by returning a sub.\n" unless ref $handler;
};

STDOUT->autoflush(1);
my $server = Twiggy::Server->new(listen => [shift @ARGV]);
$server->register_service($answer);

my $orders = AE::io $control, 0, sub {
    my $line = readline $control;
    exit 0 unless defined $line;
    if (!eval { $load->(JSON::PP::decode_json($line)); 1 }) {
        print STDERR $@ =~ s/^Compilation failed in require at \Q${\__FILE__}\E .*\n//mr;
        exit 1;
    }
    $report->(event => 'loaded');
};
$report->(event => 'ready');
AE::cv->recv;
