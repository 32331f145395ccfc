package adapter

import (
	"encoding/base64"
	"io/ioutil"
	"log"
	"os"
	"path/filepath"
)

// A build keeps nothing but the plugin, so the function's other files travel inside it.
// The generated data.go declares dataFiles, and leftOut for the files that did not fit.
type dataFile struct {
	path   string
	mode   os.FileMode
	base64 string
}

// enterOwnFolder makes relative paths find the function's files. Code that reads none runs even if it fails.
func enterOwnFolder() {
	if leftOut != "" {
		log.Print(leftOut)
	}
	if len(dataFiles) == 0 {
		return
	}
	root, err := ioutil.TempDir("", "function-")
	if err == nil {
		err = unpack(root)
	}
	if err != nil {
		log.Printf("The function's files could not be unpacked: %v", err)
		os.RemoveAll(root)
	}
}

func unpack(root string) error {
	for _, file := range dataFiles {
		content, err := base64.StdEncoding.DecodeString(file.base64)
		if err != nil {
			return err
		}
		path := filepath.Join(root, file.path)
		if err := os.MkdirAll(filepath.Dir(path), 0755); err != nil {
			return err
		}
		if err := ioutil.WriteFile(path, content, file.mode); err != nil {
			return err
		}
	}
	return os.Chdir(root)
}
