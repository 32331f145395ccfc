package App::Fission::Perl;

use strict;
use warnings;
use Encode qw(encode_utf8);
use JSON::PP ();

return sub {
    my ($request) = @_;
    my $name = $request->param('name') // 'world';
    print encode_utf8("Greeting $name\n");

    content_type 'application/json';
    return JSON::PP->new->ascii->encode({ message => "Hello, $name!" });
};
