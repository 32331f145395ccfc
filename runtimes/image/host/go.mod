module sless/host

go 1.21
