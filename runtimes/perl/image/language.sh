handler='/opt/sless/host -serial -code /var/task/sless_adapter.pl perl /opt/sless/server.pl'
caller='/opt/sless/host -call'
export LANG=C.UTF-8
