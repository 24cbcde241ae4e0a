package objstore

// WithCurrentKeys fills in the keys that a request would be signed with now, for other services of AWS.
// Those of a role expire, so ask again at each use. They stay empty for an anonymous identity.
func (c Config) WithCurrentKeys() (Config, error) {
	s, err := serviceFor(c.rotated("s3://"))
	if err != nil {
		return c, err
	}
	keys, err := s.client.GetCreds()
	c.AccessKeyID, c.SecretAccessKey, c.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	return c, err
}
