package objstore

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"

	"gopkg.in/ini.v1"
)

const defaultProfile = "default"

// withProfile fills in what c leaves to a profile of AWS's tools. The result names
// a profile only if the credentials are to come from it.
func (c Config) withProfile(getenv func(string) string) (Config, error) {
	named := c.Profile != ""
	hasKeys := c.AccessKeyID != "" || c.SecretAccessKey != ""
	if hasKeys || !named && offersRole(getenv) {
		c.Profile = ""
		return c, nil
	}
	name := cmp.Or(c.Profile, defaultProfile)
	settings, err := readProfile(name, getenv)
	logsIn := cmp.Or(settings["aws_access_key_id"], settings["sso_role_name"], settings["credential_process"]) != ""
	assumesRole := settings["role_arn"] != ""
	switch {
	case !named && (!logsIn || assumesRole):
		return c, nil
	case err != nil:
		return c, fmt.Errorf("cannot read the AWS profile %q: %s", name, err.Error()) // not a missing object
	case len(settings) == 0:
		return c, fmt.Errorf("there is no AWS profile %q; correct AWS_PROFILE, or run `aws configure`", name)
	case assumesRole:
		return c, fmt.Errorf("the AWS profile %q assumes a role, which Weir cannot do; "+
			"set the variables that `aws configure export-credentials --format env` prints", name)
	}
	c.Profile = ""
	if logsIn {
		c.Profile = name
	}
	c.Endpoint = cmp.Or(c.Endpoint, settings["endpoint_url"])
	c.Region = cmp.Or(c.Region, settings["region"])
	c.CAFile = cmp.Or(c.CAFile, settings["ca_bundle"])
	return c, nil
}

// readProfile returns a profile's settings from both of AWS's files. A missing file holds none.
func readProfile(name string, getenv func(string) string) (map[string]string, error) {
	folder := filepath.Join(getenv("HOME"), ".aws")
	configFile := cmp.Or(getenv("AWS_CONFIG_FILE"), filepath.Join(folder, "config"))
	credentialsFile := cmp.Or(getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(folder, "credentials"))
	files, err := ini.LooseLoad(configFile, credentialsFile)
	if err != nil {
		// The parser's error would quote the line, which may hold a secret.
		return nil, fmt.Errorf("%s or %s is unreadable, or has a line that is no setting", configFile, credentialsFile)
	}
	settings := files.Section("profile " + name).KeysHash()
	maps.Copy(settings, files.Section(name).KeysHash())
	return settings, nil
}
